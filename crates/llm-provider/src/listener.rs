//! Whoever watches an answer being written.

type OnText<'a> = dyn FnMut(&str) + Send + 'a;

/// Passes text on, and remembers that it did: after that, a failed call must not start again.
#[derive(Default)]
pub(crate) struct Listener<'a> {
    on_text: Option<&'a mut OnText<'a>>,
    has_heard: bool,
}

impl<'a> Listener<'a> {
    pub fn new(on_text: &'a mut OnText<'a>) -> Self {
        Self { on_text: Some(on_text), has_heard: false }
    }

    pub fn is_listening(&self) -> bool {
        self.on_text.is_some()
    }

    pub fn has_heard(&self) -> bool {
        self.has_heard
    }

    pub fn hear(&mut self, text: &str) {
        if let Some(on_text) = self.on_text.as_mut().filter(|_| !text.is_empty()) {
            on_text(text);
            self.has_heard = true;
        }
    }
}
