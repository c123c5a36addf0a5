//! The first words on a connection. Each side proves that it has the secret without sending it, and then says who it is.
//!
//! The caller proves it first, so a stranger that calls learns nothing. Up to the version in the hello, these bytes
//! must never change: any two versions have to be able to refuse each other.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use hmac_sha256::HMAC;
use serde::{Deserialize, Serialize};

use crate::Job;
use crate::mesh::encode;

const GREETING: &[u8; 12] = b"rpoo-cluster";
const LONGEST_HELLO: usize = 1 << 20;
/// For each step.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Caller,
    Listener,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Hello {
    pub job: Job,
    pub rank: usize,
    pub ranks: usize,
}

pub enum Snub {
    /// The connection failed, and another may not.
    Broken(io::Error),
    NotRpoo,
    WrongSecret,
    /// It has the secret, but something else than this process, which the text names. The rank is its own word.
    Differs(Option<usize>, String),
}

impl From<io::Error> for Snub {
    fn from(error: io::Error) -> Snub {
        Snub::Broken(error)
    }
}

/// Gives the rank of the peer.
pub fn shake(socket: &mut TcpStream, side: Side, secret: &str, own: &Hello) -> Result<usize, Snub> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.set_write_timeout(Some(PATIENCE))?;
    prove(socket, side, secret)?;

    let hello = encode(own);
    socket.write_all(&[&(hello.len() as u32).to_le_bytes()[..], &hello].concat())?;
    let length = Some(u32::from_le_bytes(read(socket)?) as usize).filter(|length| *length <= LONGEST_HELLO);
    let mut hello = vec![0; length.ok_or(Snub::NotRpoo)?];
    socket.read_exact(&mut hello)?;
    let Ok(Hello { job, rank, ranks }) = bincode::deserialize(&hello) else {
        let version: String = bincode::deserialize(&hello).map_err(|_| Snub::NotRpoo)?;
        return Err(Snub::Differs(None, format!("another version of rpoo (`{version}`)")));
    };
    let other_size = || (ranks != own.ranks).then(|| format!("a cluster of {ranks} addresses, not {}", own.ranks));
    own.job.difference(&job).or_else(other_size).map_or(Ok(rank), |what| Err(Snub::Differs(Some(rank), what)))
}

fn prove(socket: &mut TcpStream, side: Side, secret: &str) -> Result<(), Snub> {
    let mut own = [0; 32];
    getrandom::fill(&mut own).map_err(|error| io::Error::other(error.to_string()))?;
    socket.write_all(&[&GREETING[..], &own].concat())?;
    if read(socket)? != *GREETING {
        return Err(Snub::NotRpoo);
    }
    let theirs: [u8; 32] = read(socket)?;
    let nonces = if side == Side::Caller { [own, theirs] } else { [theirs, own] };
    let claim = |side: Side| [&[side as u8][..], nonces.as_flattened()].concat();
    let proof = HMAC::mac(claim(side), secret);
    let is_proven = if side == Side::Caller {
        socket.write_all(&proof)?;
        HMAC::verify(claim(Side::Listener), secret, &read(socket)?)
    } else {
        let is_proven = HMAC::verify(claim(Side::Caller), secret, &read(socket)?);
        socket.write_all(if is_proven { &proof } else { &[0; 32] })?;
        is_proven
    };
    if is_proven { Ok(()) } else { Err(Snub::WrongSecret) }
}

fn read<const N: usize>(socket: &mut TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    socket.read_exact(&mut bytes).map(|()| bytes)
}
