//! Framing: magic, version, length, payload.

use serde::{Serialize, de::DeserializeOwned};

/// Goes up whenever a message changes shape.
pub const VERSION: u16 = 2;
pub const MAX_PAYLOAD: usize = 1 << 20;

const MAGIC: [u8; 2] = *b"SP";
const HEADER: usize = 8;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    #[error("the peer does not speak the scratchpad control protocol")]
    NotAFrame,
    #[error(
        "the peer speaks control protocol {0} and this program speaks {VERSION}; \
         use one scratchpad binary for both, and start the agent again after an upgrade"
    )]
    Version(u16),
    #[error("a control frame of {0} bytes is over the limit of {MAX_PAYLOAD}")]
    TooLong(usize),
    #[error("a control frame is malformed: {0}")]
    Malformed(String),
}

// bincode charges its limit for decoded size, and a one-byte varint can decode to eight.
fn config() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<{ 8 * MAX_PAYLOAD }>()
}

pub(crate) fn to_payload(message: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(message, config()).expect("control messages are plain data")
}

pub fn encode(message: &impl Serialize) -> Result<Vec<u8>, FrameError> {
    let payload = to_payload(message);
    if payload.len() > MAX_PAYLOAD {
        return Err(FrameError::TooLong(payload.len()));
    }
    Ok([&MAGIC[..], &VERSION.to_be_bytes(), &(payload.len() as u32).to_be_bytes(), &payload].concat())
}

/// The first message in `bytes` and the length of its frame, or `None` while the frame is incomplete.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<Option<(T, usize)>, FrameError> {
    let Some((&[m0, m1, v0, v1, l0, l1, l2, l3], rest)) = bytes.split_first_chunk::<HEADER>() else {
        return Ok(None);
    };
    let (version, length) = (u16::from_be_bytes([v0, v1]), u32::from_be_bytes([l0, l1, l2, l3]) as usize);
    if [m0, m1] != MAGIC {
        return Err(FrameError::NotAFrame);
    }
    if version != VERSION {
        return Err(FrameError::Version(version));
    }
    if length > MAX_PAYLOAD {
        return Err(FrameError::TooLong(length));
    }
    let Some(payload) = rest.get(..length) else { return Ok(None) };
    match bincode::serde::decode_from_slice(payload, config()) {
        Ok((message, used)) if used == length => Ok(Some((message, HEADER + length))),
        Ok(_) => Err(FrameError::Malformed("bytes follow the message".into())),
        Err(error) => Err(FrameError::Malformed(error.to_string())),
    }
}

/// Collects a byte stream and hands out its messages.
#[derive(Default)]
pub struct Decoder(Vec<u8>);

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn pop<T: DeserializeOwned>(&mut self) -> Result<Option<T>, FrameError> {
        Ok(decode(&self.0)?.map(|(message, length)| {
            self.0.drain(..length);
            message
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Reply, Request};

    #[test]
    fn the_documented_example_is_what_goes_on_the_wire() {
        assert_eq!(encode(&Request::Status).unwrap(), b"SP\x00\x02\x00\x00\x00\x01\x01");
    }

    #[test]
    fn messages_come_out_whole_however_they_arrive() {
        let sent = [Reply::Done, Reply::Output(vec![7; 300]), Reply::Refused("no".into())];
        let (mut decoder, mut received) = (Decoder::default(), Vec::new());
        for byte in sent.iter().flat_map(|message| encode(message).unwrap()) {
            decoder.push(&[byte]);
            received.extend(decoder.pop::<Reply>().unwrap());
        }
        assert_eq!(received, sent);
    }

    #[test]
    fn a_bad_header_is_refused_before_its_payload_arrives() {
        let refusal = |header: &[u8]| decode::<Request>(header).unwrap_err();
        assert_eq!(refusal(b"GET / HT"), FrameError::NotAFrame);
        assert_eq!(refusal(b"SP\x00\x09\x00\x00\x00\x01"), FrameError::Version(9));
        assert_eq!(refusal(b"SP\x00\x02\x00\x10\x00\x01"), FrameError::TooLong(MAX_PAYLOAD + 1));
    }

    #[test]
    fn the_limit_holds_from_both_sides() {
        let largest = Reply::Output(vec![0; MAX_PAYLOAD - 6]);
        assert_eq!(decode(&encode(&largest).unwrap()).unwrap(), Some((largest, HEADER + MAX_PAYLOAD)));
        assert_eq!(encode(&Reply::Output(vec![0; MAX_PAYLOAD - 5])), Err(FrameError::TooLong(MAX_PAYLOAD + 1)));
    }

    #[test]
    fn a_lying_inner_length_allocates_nothing() {
        let frame = b"SP\x00\x02\x00\x00\x00\x0a\x00\xfd\xff\xff\xff\xff\xff\xff\xff\x7f";
        assert!(matches!(decode::<Reply>(frame), Err(FrameError::Malformed(_))));
    }
}
