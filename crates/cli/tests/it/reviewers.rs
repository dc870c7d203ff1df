//! `pk-agent reviewers`, and what `serve` refuses before it listens.

use pk_testing::field;

use crate::pk_agent;

#[test]
fn a_token_is_shown_once_stored_hashed_and_revoked() {
    let program = pk_agent();
    let made = program.json(&["reviewers", "token", "second"]);
    let stored = ["threads.db", "threads.db-wal"].map(|name| std::fs::read(program.file(name)));
    let stored: Vec<u8> = stored.into_iter().flatten().flatten().collect();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("second") && !stored.contains(field(&made, "token")));
    assert_eq!(program.json(&["reviewers"])["kind"], "token");
    assert_eq!(program.json(&["reviewers", "revoke", "Second"])["revoked"], 1);
    program.fail(&["reviewers", "revoke", "second"], "has no token");
}

#[test]
fn the_command_line_cannot_get_round_the_second_person() {
    let program = pk_agent();
    let draft = program.json(&["extract", "paper.md"]);
    program.run(&["reviewers", "require-second-person"]);
    let fork = program.json(&["fork", field(&draft, "thread"), "--at", "0"]);
    for thread in [&draft, &fork] {
        program.fail(&["approve", field(thread, "ask")], "logged in");
    }
}

#[test]
fn other_machines_are_served_only_through_https() {
    pk_agent().fail(&["serve", "--port", "0", "--public-url", "http://desk.example"], "https://");
}
