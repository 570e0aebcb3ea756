//! Free loopback ports for programs that bind later.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};

use crate::error::{Context, Result, failure};

/// A TCP port that nothing listens on. Holding its UDP twin keeps other runs from choosing it.
pub struct Port {
    pub number: u16,
    _claim: UdpSocket,
}

impl Port {
    pub fn fixed(number: u16) -> Result<Self> {
        let address = (Ipv4Addr::LOCALHOST, number);
        let claim =
            UdpSocket::bind(address).and_then(|claim| TcpListener::bind(address).map(|_| claim));
        Ok(Self {
            number,
            _claim: claim.context(format!("port {number} is in use, or not ours to take"))?,
        })
    }

    /// Chooses below the range that systems give to outgoing connections, since one of those
    /// could take the port in the seconds that a service needs to start.
    pub fn free() -> Result<Self> {
        (0..200)
            .find_map(|_| Self::fixed(rand::random_range(20_000..32_000)).ok())
            .ok_or_else(|| failure!("no loopback port between 20000 and 32000 is free"))
    }
}
