//! The hard budget. A call sets aside the most that it could cost before it is sent, so parallel
//! calls cannot overspend together.

use parking_lot::Mutex;
use pk_config::Budget;
use tokio::sync::Notify;

use crate::{ErrorKind, LlmError, Usage};

/// The account of one command.
pub(crate) struct Ledger {
    limit: Budget,
    books: Mutex<Books>,
    /// Only the call at the head of this queue waits for `settled`.
    queue: tokio::sync::Mutex<()>,
    settled: Notify,
}

#[derive(Default)]
struct Books {
    used: Usage,
    charged: Amount,
    set_aside: Amount,
}

/// Whole numbers, so that setting aside and giving back leave no remainder.
#[derive(Clone, Copy, Default)]
struct Amount {
    nanodollars: u64,
    unpriced_tokens: u64,
}

impl Amount {
    fn of(usage: Usage) -> Self {
        match usage.cost_usd {
            Some(usd) => Self { nanodollars: (usd * 1e9).round() as u64, unpriced_tokens: 0 },
            None => Self {
                nanodollars: 0,
                unpriced_tokens: usage.input_tokens.saturating_add(usage.output_tokens),
            },
        }
    }

    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            nanodollars: operation(self.nanodollars, other.nanodollars),
            unpriced_tokens: operation(self.unpriced_tokens, other.unpriced_tokens),
        }
    }

    fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    fn fits(self, room: Self) -> bool {
        self.nanodollars <= room.nanodollars && self.unpriced_tokens <= room.unpriced_tokens
    }

    fn usd(self) -> f64 {
        self.nanodollars as f64 / 1e9
    }
}

impl Ledger {
    pub fn new(limit: Budget) -> Self {
        Self { limit, books: Mutex::default(), queue: Default::default(), settled: Notify::new() }
    }

    pub fn used(&self) -> Usage {
        self.books.lock().used
    }

    /// Sets `worst_case` aside, waiting for calls in flight if they may yet leave enough.
    pub async fn reserve(&self, worst_case: Usage) -> Result<Reservation<'_>, LlmError> {
        let amount = Amount::of(worst_case);
        let limit = Amount {
            nanodollars: (self.limit.usd * 1e9).round() as u64,
            unpriced_tokens: self.limit.tokens,
        };
        let _head_of_queue = self.queue.lock().await;
        loop {
            {
                let mut books = self.books.lock();
                let left = limit.minus(books.charged);
                if !amount.fits(left) {
                    return Err(self.exhausted(amount, left));
                }
                if amount.fits(left.minus(books.set_aside)) {
                    books.set_aside = books.set_aside.plus(amount);
                    return Ok(Reservation { ledger: self, amount, bill: Bill::Nothing });
                }
            }
            self.settled.notified().await;
        }
    }

    fn exhausted(&self, wanted: Amount, left: Amount) -> LlmError {
        let Budget { usd, tokens } = self.limit;
        let message = if wanted.nanodollars > left.nanodollars {
            format!(
                "the next call could cost ${:.2}, and ${:.2} is left of the budget of ${usd:.2}",
                wanted.usd(),
                left.usd()
            )
        } else {
            format!(
                "the next call could use {} tokens, and {} are left of the budget of {tokens}",
                wanted.unpriced_tokens, left.unpriced_tokens
            )
        };
        LlmError::new(ErrorKind::BudgetExhausted, message)
    }
}

/// What an attempt turned out to cost.
#[derive(Clone, Copy)]
pub(crate) enum Bill {
    /// It was never sent, or the server turned it down.
    Nothing,
    /// The server may have worked on it and has not said how much, so the worst case is charged.
    Unknown,
    Reported(Usage),
}

/// Money set aside. Its bill is booked when it is dropped, so a cancelled call is counted too.
pub(crate) struct Reservation<'a> {
    ledger: &'a Ledger,
    amount: Amount,
    pub bill: Bill,
}

impl Reservation<'_> {
    /// The bill as the user sees it.
    pub fn usage(&self) -> Usage {
        match self.bill {
            Bill::Reported(usage) => usage,
            Bill::Unknown if !self.amount.fits(Amount::default()) => {
                Usage { cost_usd: None, ..Usage::default() }
            }
            Bill::Unknown | Bill::Nothing => Usage::default(),
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let charge = match self.bill {
            Bill::Unknown => self.amount,
            Bill::Nothing | Bill::Reported(_) => Amount::of(self.usage()),
        };
        let mut books = self.ledger.books.lock();
        books.set_aside = books.set_aside.minus(self.amount);
        books.charged = books.charged.plus(charge);
        books.used += self.usage();
        self.ledger.settled.notify_one();
    }
}
