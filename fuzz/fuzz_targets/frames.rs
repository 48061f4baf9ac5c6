//! Any bytes are refused or decoded, and what is decoded encodes to the same message.
#![no_main]

use scratchpad_proto::ssh::{FromStore, ToStore};
use scratchpad_proto::{Reply, Request, VERSION, decode, encode};

macro_rules! check {
    ($bytes:expr, $($kind:ty),*) => {$(
        if let Ok(Some((message, length))) = decode::<$kind>($bytes) {
            assert!(length <= $bytes.len());
            assert_eq!(decode::<$kind>(&encode(&message).unwrap()).unwrap().unwrap().0, message);
        }
    )*};
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let framed = [b"SP", &VERSION.to_be_bytes()[..], &(bytes.len() as u32).to_be_bytes(), bytes].concat();
    check!(bytes, Request);
    check!(&framed, Request, Reply, ToStore, FromStore);
});
