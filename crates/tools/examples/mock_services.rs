//! Serves the mock services until Ctrl-C, to try lessons 05 and 06 with no network.
//!
//!     cargo run -p pk-tools --example mock_services

use pk_tools::mock::{HANDLE, MockServices, PASSWORD};

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let services = MockServices::start().await;
    println!("# Put these lines in .env, and ask about drugamab.");
    for (name, value) in services.variables() {
        println!("{name}={value}");
    }
    println!("BLUESKY_HANDLE={HANDLE}\nBLUESKY_APP_PASSWORD={PASSWORD}");
    tokio::signal::ctrl_c().await
}
