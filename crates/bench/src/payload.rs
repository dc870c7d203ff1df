//! The same texts as the Python harness makes.

use tiny_keccak::{Hasher, Shake};

/// Distinct hexadecimal text, so that no store gains from repeated content.
pub fn text(seed: usize, size: usize) -> String {
    let (mut shake, mut bytes) = (Shake::v128(), vec![0; size / 2]);
    shake.update(seed.to_string().as_bytes());
    shake.finalize(&mut bytes);
    const_hex::encode(bytes)
}

#[test]
fn texts_match_those_of_python() {
    // hashlib.shake_128(b"7").hexdigest(8)
    assert_eq!(text(7, 16), "f99079a8eac6f051");
}
