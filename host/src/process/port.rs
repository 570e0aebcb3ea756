//! Free loopback ports for programs that bind later.

use std::net::{Ipv4Addr, TcpListener, UdpSocket};

use crate::error::{Result, failure};

/// A TCP port that nothing listens on. Holding its UDP twin keeps other runs from choosing it.
pub struct Port {
    pub number: u16,
    _claim: UdpSocket,
}

impl Port {
    /// Chooses below the range that systems give to outgoing connections, since one of those
    /// could take the port in the seconds that a service needs to start.
    pub fn free() -> Result<Self> {
        let claim = |number| {
            let address = (Ipv4Addr::LOCALHOST, number);
            let _claim = UdpSocket::bind(address).ok()?;
            TcpListener::bind(address).ok().map(|_| Self { number, _claim })
        };
        (0..200)
            .find_map(|_| claim(rand::random_range(20_000..32_000)))
            .ok_or_else(|| failure!("no loopback port between 20000 and 32000 is free"))
    }
}
