//! Whose fault it is when a request gets no reply that can be judged.

use crate::{Endpoint, Fault, FaultKind, Revision, Session};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// Wrong input. The command ends with exit 2.
    User,
    /// Nobody's: the target could not be tested. Exit 3, and nothing is blessed.
    Outage,
    /// The target's. It is a failed check.
    Finding,
    /// The target's if it still completes a handshake, and otherwise an outage.
    FindingIfUp,
}

/// The one table.
pub fn blame(kind: FaultKind) -> Blame {
    match kind {
        FaultKind::BadInput => Blame::User,
        FaultKind::Local
        | FaultKind::OverLimit
        | FaultKind::Unreachable
        | FaultKind::Redirected
        | FaultKind::Unauthorized
        | FaultKind::Throttled
        | FaultKind::Unavailable
        | FaultKind::WrongBackend
        | FaultKind::NoHandshake => Blame::Outage,
        FaultKind::Forbidden | FaultKind::Dropped | FaultKind::TimedOut => Blame::FindingIfUp,
        FaultKind::Died => Blame::Finding,
    }
}

/// Gives the fault back if it is a finding, and fails with it otherwise. Where the table leaves
/// that open, a handshake on a new connection decides.
pub async fn as_finding(
    fault: Fault,
    endpoint: &Endpoint,
    revision: &Revision,
) -> Result<Fault, Fault> {
    match blame(fault.kind) {
        Blame::Finding => return Ok(fault),
        Blame::User | Blame::Outage => return Err(fault),
        Blame::FindingIfUp => {}
    }
    let mut session = Session::new(endpoint.clone(), revision.clone());
    let second_look = session.handshake().await;
    let Err(second) = second_look else {
        session.close().await;
        // Any other hint was for an outage, but a refusal may be for want of a scope.
        let hint = match fault.kind {
            FaultKind::Forbidden => fault.hint,
            _ => None,
        };
        return Ok(Fault { hint, ..fault });
    };
    match (fault.kind, second.kind) {
        (FaultKind::Dropped, FaultKind::Unreachable) => {
            let message = format!("{}, and no longer takes connections", fault.message);
            Ok(Fault::new(FaultKind::Died, message))
        }
        (first, then) if first == then => Err(fault),
        _ => Err(second.within(format!("{}; after that", fault.message))),
    }
}
