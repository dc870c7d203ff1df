//! TeX formulas as readable text.

use crate::{MarkKind, limits, text::TextBuilder};

/// Commands that stand for characters, where HTML has no entity of the same name and meaning.
const SYMBOLS: [(&str, &str); 14] = [
    ("cdot", "·"),
    ("bullet", "·"),
    ("sim", "~"),
    ("infty", "∞"),
    ("circ", "°"),
    ("ast", "*"),
    ("neq", "≠"),
    ("to", "→"),
    ("ldots", "…"),
    ("cdots", "…"),
    ("partial", "∂"),
    ("ln", " ln "),
    ("quad", " "),
    ("qquad", " "),
];

/// Functions, which print as their names.
const FUNCTIONS: [&str; 6] = ["exp", "log", "max", "min", "lim", "logit"];

pub(super) fn write(source: &str, text: &mut TextBuilder) {
    // PubMed Central wraps each formula in a whole LaTeX document.
    let body = source.split_once(r"\begin{document}").map_or(source, |(_, body)| body);
    let mut formula = Formula { rest: body, text, depth: 0 };
    while !formula.rest.is_empty() {
        formula.item();
    }
}

struct Formula<'a> {
    rest: &'a str,
    text: &'a mut TextBuilder,
    depth: usize,
}

impl Formula<'_> {
    /// Writes one character, command or group.
    fn item(&mut self) {
        let Some(c) = self.next_char() else { return };
        self.depth += 1;
        match c {
            _ if self.depth > limits::NESTING => self.text.push(char::REPLACEMENT_CHARACTER),
            '{' => {
                while !self.rest.is_empty() && !self.rest.starts_with('}') {
                    self.item();
                }
                self.next_char();
            }
            '^' => self.script(MarkKind::Superscript),
            '_' => self.script(MarkKind::Subscript),
            '\\' => self.command(),
            '~' | '&' => self.text.space(),
            '$' | '}' => {}
            _ => self.text.push(c),
        }
        self.depth -= 1;
    }

    fn command(&mut self) {
        let (name, rest) =
            self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_alphabetic).count());
        self.rest = rest;
        match name {
            "" => match self.next_char() {
                Some(',' | ';' | ':' | ' ' | '\\') => self.text.space(),
                Some('!' | '(' | ')' | '[' | ']') | None => {}
                Some(escaped) => self.text.push(escaped),
            },
            "frac" | "dfrac" | "tfrac" => {
                self.operand();
                self.text.push('/');
                self.operand();
            }
            "sqrt" => {
                self.text.push_str("sqrt(");
                self.argument();
                self.text.push(')');
            }
            "begin" | "end" | "label" | "tag" | "hspace" => {
                self.rest = self.rest.split_once('}').map_or("", |(_, rest)| rest);
            }
            "left" | "right" => self.rest = rest.strip_prefix('.').unwrap_or(rest),
            _ if FUNCTIONS.contains(&name) => self.text.push_str(name),
            // What is left is a symbol, or a style such as `\mathrm` whose argument follows.
            _ => {
                let symbol = symbol(name).unwrap_or_default();
                self.text.push_str(symbol);
                if symbol.starts_with(char::is_alphabetic)
                    && rest.trim_start().starts_with(char::is_alphabetic)
                {
                    self.rest = rest.trim_start();
                }
            }
        }
    }

    fn script(&mut self, kind: MarkKind) {
        let start = self.text.len();
        self.argument();
        self.text.mark(kind, start);
    }

    fn argument(&mut self) {
        self.rest = self.rest.trim_start();
        let is_style = self.rest.starts_with(r"\math") || self.rest.starts_with(r"\text");
        self.item();
        if is_style {
            self.item();
        }
    }

    /// Writes one side of a fraction, in brackets if it has an operator of its own.
    fn operand(&mut self) {
        let mut depth = 0;
        let group_len = self.rest.trim_start().bytes().take(400).position(|byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            depth <= 0
        });
        let group = group_len.and_then(|len| self.rest.trim_start().get(..len));
        let has_operator = group.is_none_or(|group| {
            ["+", "-", "*", "/", r"\times", r"\cdot", r"\frac"]
                .iter()
                .any(|sign| group.contains(sign))
        });
        self.text.push_str(if has_operator { "(" } else { "" });
        self.argument();
        self.text.push_str(if has_operator { ")" } else { "" });
    }

    fn next_char(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let c = chars.next();
        self.rest = chars.as_str();
        c
    }
}

/// HTML's entities were named after TeX's commands: `\theta` is `&theta;` and `\pm` is `&pm;`.
fn symbol(name: &str) -> Option<&'static str> {
    let plain =
        ["up", "var", "text"].iter().find_map(|style| name.strip_prefix(style)).unwrap_or(name);
    let listed = SYMBOLS.iter().find(|(command, _)| *command == plain).map(|(_, symbol)| *symbol);
    let is_style = matches!(plain, "it" | "rm" | "bf" | "dot" | "tilde");
    listed.or_else(|| quick_xml::escape::resolve_html5_entity(plain).filter(|_| !is_style))
}
