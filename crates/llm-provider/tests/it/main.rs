//! The gateway, from settings to the wire and back.

mod conformance;
mod doctor;
mod real_servers;
mod reliability;
mod schemas;
mod support;
