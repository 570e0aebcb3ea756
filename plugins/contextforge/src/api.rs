//! The control plane's REST API, as its administrator.

use std::cell::Cell;

use cf_integration_sdk::lane::{
    Address, Context, Identity, Layout, Piece, Reply, Request, Runtime, Template, Traffic,
    remember, render,
};
use cf_integration_sdk::{Problem, Result, Value, json, text};

use crate::backend::{SECOND_BACKEND, second_backend_url};
use crate::service::{ADMIN_PASSWORD, LOG_LEVEL, USER_PASSWORD, admin_email};
use crate::{GATEWAY, unique_name};

const ADMIN_TOKEN: &str = "admin-token";
const TOKEN_PAGE: usize = 100;
const WRONG_LOGIN: &str = "check PLATFORM_ADMIN_EMAIL and PLATFORM_ADMIN_PASSWORD";
const CHANGED_LOGIN: &str = "the database keeps the administrator that it was created with; \
    restore PLATFORM_ADMIN_EMAIL and PLATFORM_ADMIN_PASSWORD, or delete it with \
    `stack down --volumes`";

/// Who answers for revoking a token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Issued {
    /// The clean-up does.
    ForThisRun,
    /// The user does.
    ToKeep,
}

/// An administrator's view of the control plane.
pub struct ControlPlane<'a> {
    context: &'a Context,
    logged_in: Cell<bool>,
}

impl<'a> ControlPlane<'a> {
    /// Sends nothing yet.
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            logged_in: Cell::new(context.has_secret(ADMIN_TOKEN)),
        }
    }

    /// Logs in, and returns the name of the secret that holds the admin token.
    pub fn log_in(&self) -> Result<String> {
        let email = admin_email(self.context);
        let login = request("POST", "/v1/auth/email/login")
            .json(&json!({ "email": email, "password": null }))
            .inject("/password", text![Piece::secret(ADMIN_PASSWORD)])
            .capture("/access_token", ADMIN_TOKEN);
        let reply = login.send()?;
        if let Err(problem) = login.accept(&reply) {
            return Err(match (reply.status, self.context.runtime) {
                (401 | 403, Runtime::Attach) => problem.hint(WRONG_LOGIN),
                (401 | 403, _) => problem.hint(CHANGED_LOGIN),
                _ => problem,
            });
        }
        self.logged_in.set(true);
        Ok(ADMIN_TOKEN.into())
    }

    pub(crate) fn version(&self) -> Result<String> {
        text_at(&self.call(request("GET", "/v1/version"))?, "/app/version")
    }

    /// `logging/setLevel` from any client sets the level of the whole gateway, and slows it.
    pub fn restore_log_level(&self) -> Result<()> {
        let level = json!({ "level": LOG_LEVEL.to_lowercase() });
        self.call(request("POST", "/logging/setLevel").json(&level))?;
        Ok(())
    }

    pub(crate) fn has_server(&self, id: &str) -> Result<bool> {
        Ok(self
            .list("/v1/servers?limit=0")?
            .iter()
            .any(|server| server["id"] == id.replace('-', "")))
    }

    /// The names of a virtual server's tools. There are none without the administrator's password.
    pub fn tool_names(&self, server: &str) -> Result<Vec<String>> {
        if !self.context.has_secret(ADMIN_PASSWORD) {
            return Ok(Vec::new());
        }
        let tools = self.list(&format!("/v1/servers/{server}/tools"))?;
        tools.iter().map(|tool| text_at(tool, "/name")).collect()
    }

    /// Adds a backend, and a virtual server with all that it offers.
    pub(crate) fn register(&self, name: &str, url: &Template, server_id: &str) -> Result<()> {
        let mark = registration_mark()?;
        let backend = self.add_backend(name, url, &mark)?;
        let catalog = |kind| self.list(&format!("/v1/{kind}?limit=0&gateway_id={backend}"));
        let tools = catalog("tools")?;
        let renamed = tools
            .iter()
            .find(|tool| tool["name"] != tool["originalName"]);
        if self.context.traffic == Traffic::Fixture
            && let Some(tool) = renamed
        {
            let message = format!(
                "the control plane renames {} to {}",
                tool["originalName"], tool["name"]
            );
            return Err(Problem::new(message).hint("start it with GATEWAY_TOOL_NAME_SEPARATOR=_"));
        }
        let server = json!({ "server": {
            "id": server_id,
            "name": mark,
            "description": mark,
            "associated_tools": ids(tools),
            "associated_resources": ids(catalog("resources")?),
            "associated_prompts": ids(catalog("prompts")?),
        }});
        self.call(request("POST", "/v1/servers").json(&server))
            .map(drop)
    }

    /// Adds a virtual server with that layout, and returns its id. `first` has the fixture.
    pub fn add_layout(&self, layout: Layout, first: &str) -> Result<String> {
        let mark = registration_mark()?;
        let mut tools = self.list(&format!("/v1/servers/{first}/tools"))?;
        match layout {
            Layout::SomeTools => tools.retain(|tool| tool["name"] == "echo"),
            Layout::TwoBackends => {
                let second = self.add_backend(SECOND_BACKEND, &second_backend_url(), &mark)?;
                tools.extend(self.list(&format!("/v1/tools?limit=0&gateway_id={second}"))?);
            }
        }
        let server = json!({ "name": mark, "description": mark, "associated_tools": ids(tools) });
        let created =
            self.call(request("POST", "/v1/servers").json(&json!({ "server": server })))?;
        text_at(&created, "/id")
    }

    /// Returns its id.
    fn add_backend(&self, name: &str, url: &Template, mark: &str) -> Result<String> {
        let url = render(url)?;
        let backend =
            json!({ "name": name, "description": mark, "url": url, "transport": "STREAMABLEHTTP" });
        let backend = self
            .call(request("POST", "/v1/gateways").json(&backend))
            .map_err(|problem| {
                problem.hint(
                    "the backend must accept `initialize`, the control plane must be allowed to \
                     reach it (SSRF_ALLOW_LOCALHOST), and no other backend may have its name",
                )
            })?;
        text_at(&backend, "/id")
    }

    /// Adds a user until clean-up, and returns the address.
    pub fn add_user(&self) -> Result<String> {
        let email = format!("{}@example.com", unique_name());
        remember(&json!({ "user": email }).to_string())?;
        let create = request("POST", "/v1/auth/email/admin/users")
            .json(&json!({ "email": email, "password": null }))
            .inject("/password", text![Piece::secret(USER_PASSWORD)]);
        self.call(create)?;
        Ok(email)
    }

    /// Issues a one-day token for one server, and returns the name of the secret that holds it.
    pub fn issue_token(&self, server: &str, user: Option<&str>, issued: Issued) -> Result<String> {
        self.issue_scoped(&json!({ "server_id": server }), user, issued)
    }

    /// A token that has one thing wrong with it, or is another user's.
    pub fn issue_as(&self, identity: &Identity, server: &str) -> Result<Option<String>> {
        let issue =
            |server: &str, user: Option<&str>| self.issue_token(server, user, Issued::ForThisRun);
        Ok(Some(match identity {
            Identity::Revoked => {
                let name = issue(server, None)?;
                self.revoke(&json!(name))?;
                name
            }
            Identity::OtherServer => {
                let mark = registration_mark()?;
                let empty = json!({ "server": { "name": mark, "description": mark } });
                issue(
                    &text_at(
                        &self.call(request("POST", "/v1/servers").json(&empty))?,
                        "/id",
                    )?,
                    None,
                )?
            }
            Identity::NoExecute => {
                let scope =
                    json!({ "server_id": server, "permissions": ["servers.use", "tools.read"] });
                self.issue_scoped(&scope, None, Issued::ForThisRun)?
            }
            Identity::OtherUser => issue(server, Some(&self.add_user()?))?,
            _ => return Ok(None),
        }))
    }

    fn issue_scoped(&self, scope: &Value, user: Option<&str>, issued: Issued) -> Result<String> {
        let name = unique_name();
        if issued == Issued::ForThisRun {
            remember(&json!({ "token": name }).to_string())?;
        }
        let token = json!({
            "name": name,
            "expires_in_days": 1,
            "user_email": user,
            "scope": scope,
        });
        self.call(
            request("POST", "/v1/tokens")
                .json(&token)
                .capture("/access_token", &name),
        )?;
        Ok(name)
    }

    /// Removes what a note names. It is found by its unique name, since a run can be killed
    /// before it learns the id.
    pub fn undo(&self, note: &Value) -> Result<()> {
        if let Some(mark) = note.get("registration") {
            for kind in ["servers", "gateways"] {
                let items = self.list(&format!("/v1/{kind}?limit=0&include_inactive=true"))?;
                for item in items.iter().filter(|item| item["description"] == *mark) {
                    self.delete(&format!("/v1/{kind}/{}", text_at(item, "/id")?))?;
                }
            }
        }
        if let Some(name) = note.get("token") {
            self.revoke(name)?;
        }
        if let Some(email) = note["user"].as_str() {
            let path = format!("/v1/auth/email/admin/users/{email}");
            if self.send(&request("GET", &path))?.status != 404 {
                self.delete(&path)?;
            }
        }
        Ok(())
    }

    fn revoke(&self, name: &Value) -> Result<()> {
        for offset in (0..).step_by(TOKEN_PAGE) {
            let path = format!("/v1/tokens/admin/all?limit={TOKEN_PAGE}&offset={offset}");
            let page = self.call(request("GET", &path))?;
            let tokens = page["tokens"].as_array().map_or(&[][..], Vec::as_slice);
            if let Some(token) = tokens.iter().find(|token| token["name"] == *name) {
                return self.delete(&format!("/v1/tokens/admin/{}", text_at(token, "/id")?));
            }
            if tokens.len() < TOKEN_PAGE {
                break;
            }
        }
        Ok(())
    }

    fn delete(&self, path: &str) -> Result<()> {
        let delete = request("DELETE", path);
        match self.send(&delete)? {
            Reply { status: 404, .. } => Ok(()),
            reply => delete.accept(&reply).map(drop),
        }
    }

    fn list(&self, path: &str) -> Result<Vec<Value>> {
        match self.call(request("GET", path))? {
            Value::Array(items) => Ok(items),
            _ => Err(Problem::new(format!(
                "the control plane's answer to {path} is not a list"
            ))),
        }
    }

    fn call(&self, request: Request) -> Result<Value> {
        request.accept(&self.send(&request)?)
    }

    /// The admin token lasts twenty minutes, so a refusal gets one new login.
    fn send(&self, request: &Request) -> Result<Reply> {
        let request = request.clone().bearer(ADMIN_TOKEN);
        if self.logged_in.get() {
            let reply = request.send()?;
            if reply.status != 401 {
                return Ok(reply);
            }
        }
        self.log_in()?;
        request.send()
    }
}

/// The description by which the clean-up finds a backend or a virtual server.
fn registration_mark() -> Result<String> {
    let mark = unique_name();
    remember(&json!({ "registration": mark }).to_string())?;
    Ok(mark)
}

fn ids(items: Vec<Value>) -> Value {
    items.iter().map(|item| item["id"].clone()).collect()
}

fn request(method: &str, path: &str) -> Request {
    Request::new(Address::of(GATEWAY), method, path)
}

fn text_at(value: &Value, pointer: &str) -> Result<String> {
    let text = value
        .pointer(pointer)
        .and_then(Value::as_str)
        .map(String::from);
    text.ok_or_else(|| Problem::new(format!("the control plane's answer has no {pointer}")))
}
