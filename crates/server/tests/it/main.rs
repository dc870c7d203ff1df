//! The desk over real HTTP on loopback, with a SQLite store.

mod guards;
mod pages;
mod streams;
mod support;
mod threads;
mod upkeep;
