//! The reader's tests. Every paper and sentence in them is invented.

mod papers;
mod robustness;
mod sentences;

use pk_documents::Document;

fn document(file_name: &str, text: &str) -> Document {
    Document::parse(file_name, text.as_bytes()).unwrap()
}
