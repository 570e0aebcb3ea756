//! Compressed replies, decoded a piece at a time so that every limit applies to what comes out.

use std::io::{self, Write};
use std::mem::take;

use bytes::Bytes;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;

use super::{Body, HeaderMap, Response, header, next_chunk};
use crate::{Fault, FaultKind};

pub const OFFER: &str = "gzip, deflate";
/// So many bytes give at most a thousand times as many.
const PIECE: usize = 1024;

pub enum Decoder {
    Gzip(MultiGzDecoder<Vec<u8>>),
    Deflate(ZlibDecoder<Vec<u8>>),
}

impl Decoder {
    /// For a reply in an encoding that we know. Its headers then describe the decoded body.
    pub fn take_from(headers: &mut HeaderMap) -> Option<Self> {
        let encoding = headers
            .get(header::CONTENT_ENCODING)?
            .as_bytes()
            .to_ascii_lowercase();
        let decoder = match &encoding[..] {
            b"gzip" | b"x-gzip" => Self::Gzip(MultiGzDecoder::new(Vec::new())),
            b"deflate" => Self::Deflate(ZlibDecoder::new(Vec::new())),
            _ => return None,
        };
        headers.remove(header::CONTENT_ENCODING);
        headers.remove(header::CONTENT_LENGTH);
        Some(decoder)
    }

    /// Takes a piece off the start of `input`, and gives what it stands for.
    pub fn next_piece(&mut self, input: &mut Bytes) -> Result<Vec<u8>, Fault> {
        let piece = input.split_to(input.len().min(PIECE));
        let decoded = match self {
            Self::Gzip(decoder) => feed(decoder, &piece).map(|()| take(decoder.get_mut())),
            Self::Deflate(decoder) => feed(decoder, &piece).map(|()| take(decoder.get_mut())),
        };
        decoded.map_err(|error| {
            Fault::caused_by(
                FaultKind::Dropped,
                "the reply is not in the encoding that it names",
                &error,
            )
        })
    }
}

fn feed(decoder: &mut impl Write, piece: &[u8]) -> io::Result<()> {
    decoder.write_all(piece)?;
    decoder.flush()
}

pub fn decoded(mut response: Response<Body>) -> Response<Body> {
    let Some(decoder) = Decoder::take_from(response.headers_mut()) else {
        return response;
    };
    let next = |(mut body, mut decoder, mut input): (Body, Decoder, Bytes)| async move {
        if input.is_empty() {
            let Some(chunk) = next_chunk(&mut body).await? else {
                return Ok(None);
            };
            input = chunk;
        }
        let frame = Frame::data(decoder.next_piece(&mut input)?.into());
        Ok(Some((frame, (body, decoder, input))))
    };
    response.map(|body| {
        StreamBody::new(stream::try_unfold((body, decoder, Bytes::new()), next)).boxed_unsync()
    })
}
