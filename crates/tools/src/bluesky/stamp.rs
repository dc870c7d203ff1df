//! What makes a post the same post when it is sent again.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A post's record key and time. Store it before sending.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub(super) key: String,
    pub(super) created_at: Timestamp,
}

impl Stamp {
    /// A stamp for a post made now.
    pub fn now() -> Self {
        let created_at = Timestamp::now();
        Self {
            key: tid(created_at.as_microsecond().unsigned_abs(), fastrand::u64(..1024)),
            created_at,
        }
    }
}

/// A "timestamp identifier": 53 bits of time and 10 of chance, in digits that sort as text.
fn tid(microseconds: u64, clock: u64) -> String {
    const DIGITS: &[u8; 32] = b"234567abcdefghijklmnopqrstuvwxyz";
    let bits = microseconds << 10 | clock;
    (0..13).rev().map(|place| char::from(DIGITS[(bits >> (5 * place) & 31) as usize])).collect()
}

#[cfg(test)]
mod tests {
    use super::tid;

    #[test]
    fn keys_have_thirteen_digits_and_sort_by_time() {
        assert_eq!(tid(0, 0), "2222222222222");
        assert_eq!(tid(1, 33), "2222222222333");
        assert!(tid(1_800_000_000_000_000, 1023) < tid(1_800_000_000_000_001, 0));
    }
}
