//! Lanes say how a gateway is started, and how the fixture is put behind it.

mod plan;
mod request;

use std::marker::PhantomData;

use serde_json::Value;

pub use crate::bindings::lane::cf::integration::admin::{Reply, Request};
pub use crate::bindings::lane::cf::integration::plans::{
    Address, Build, Checkout, Executable, Generated, Image, Launch, LiveSuites, Origin, Piece,
    Plan, Program, Pull, PythonPackage, Quirk, Ready, Rebuild, SecretKind, Service, Target,
    Template,
};
use crate::bindings::lane::exports::cf::integration::lane::Guest;
pub use crate::bindings::lane::exports::cf::integration::lane::{
    Backend, Context, Identity, Layout, Provisioned, Runtime, Traffic,
};
pub use crate::host::{converse, remember, render, sign_jwt, sleep, try_mcp};
use crate::{Problem, Result};

/// One way for MCP traffic to reach the fixture. Every call runs in a fresh instance.
pub trait Lane {
    /// The services to start. The host adds the fixture.
    fn plan(context: &Context) -> Result<Plan>;

    /// Puts the fixture behind the running gateway.
    fn provision(_context: &Context) -> Result<Provisioned> {
        Ok(Provisioned::new(&Value::Null))
    }

    /// The URL and credential with which a client reaches the gateway. `state` is what
    /// [`Lane::provision`] gave.
    fn connect(context: &Context, state: &Value, seat: u32) -> Result<Target>;

    /// The same with another kind of credential, for scenarios that name it.
    fn connect_as(
        _context: &Context,
        _state: &Value,
        _identity: &Identity,
    ) -> Result<Option<Target>> {
        Ok(None)
    }

    /// The same with another layout behind the gateway, for scenarios that ask for it.
    fn connect_to(_context: &Context, _state: &Value, _layout: Layout) -> Result<Option<Target>> {
        Ok(None)
    }

    /// The same with another server behind the gateway, to test the gateway as a client.
    fn route_to(_context: &Context, _backend: &Backend) -> Result<Target> {
        Err(Problem::new("this lane reaches no server but the fixture"))
    }

    /// Issues a token for the user to keep, and returns the name of the secret that holds it.
    fn issue_token(
        _context: &Context,
        _state: &Value,
        _admin: bool,
        _server_id: Option<&str>,
    ) -> Result<String> {
        Err(Problem::new("this lane has no tokens"))
    }

    /// Restores settings that tests may have changed, in a stack that stays up.
    fn reset(_context: &Context, _state: &Value) -> Result<()> {
        Ok(())
    }

    /// Removes what a note given to [`remember`] names. It may be gone, or never have been made.
    fn undo(_context: &Context, _note: &Value) -> Result<()> {
        Ok(())
    }
}

impl Context {
    /// The value of a setting that the manifest names.
    pub fn setting(&self, name: &str) -> Option<&str> {
        crate::setting(&self.settings, name)
    }

    /// What a service printed for `--help`, once the host has asked it.
    pub fn help_of(&self, service: &str) -> Option<&str> {
        crate::setting(&self.help, service)
    }

    /// Whether this secret had a value when the call began.
    pub fn has_secret(&self, name: &str) -> bool {
        self.secrets.iter().any(|known| known == name)
    }
}

impl Provisioned {
    /// A gateway on which any number of suites can share one target.
    pub fn new(state: &Value) -> Self {
        Self {
            state: state.to_string(),
            versions: Vec::new(),
            remarks: Vec::new(),
            seat_for_each: false,
            routes_anywhere: false,
            variant_name: None,
        }
    }
}

#[doc(hidden)]
pub struct Exported<T>(PhantomData<T>);

impl<T: Lane> Guest for Exported<T> {
    fn plan_stack(context: Context) -> Result<Plan> {
        T::plan(&context)
    }

    fn provision(context: Context) -> Result<Provisioned> {
        T::provision(&context)
    }

    fn connect(context: Context, state: String, seat: u32) -> Result<Target> {
        T::connect(&context, &state.parse()?, seat)
    }

    fn connect_as(context: Context, state: String, identity: Identity) -> Result<Option<Target>> {
        T::connect_as(&context, &state.parse()?, &identity)
    }

    fn connect_to(context: Context, state: String, layout: Layout) -> Result<Option<Target>> {
        T::connect_to(&context, &state.parse()?, layout)
    }

    fn route_to(context: Context, backend: Backend) -> Result<Target> {
        T::route_to(&context, &backend)
    }

    fn issue_token(
        context: Context,
        state: String,
        admin: bool,
        server_id: Option<String>,
    ) -> Result<String> {
        T::issue_token(&context, &state.parse()?, admin, server_id.as_deref())
    }

    fn reset(context: Context, state: String) -> Result<()> {
        T::reset(&context, &state.parse()?)
    }

    fn undo(context: Context, note: String) -> Result<()> {
        T::undo(&context, &note.parse()?)
    }
}
