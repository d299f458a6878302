// Threads, a panic that unwinds, a child and, if asked, the runtime's report of a stack overflow.
use std::{collections::BTreeMap, env, process::Command, thread};

fn work(seed: u64) -> u64 {
    let table = vec![seed; 2_000_000];
    let names: BTreeMap<u64, String> = (0..50_000).map(|id| (id, id.to_string())).collect();
    table.iter().sum::<u64>() + names.values().map(|name| name.len() as u64).sum::<u64>()
}

fn descend(depth: u64) -> u64 {
    let frame = [depth; 64];
    if depth == u64::MAX { 0 } else { descend(depth + 1) + frame[depth as usize % 64] }
}

fn main() {
    let workers: Vec<_> = (1..5).map(|seed| thread::spawn(move || work(seed))).collect();
    println!("{}", workers.into_iter().map(|worker| worker.join().unwrap()).sum::<u64>());
    std::panic::set_hook(Box::new(|_| println!("panicked")));
    println!("{}", thread::spawn(|| panic!()).join().is_err());
    println!("{:?}", Command::new("sh").args(["-c", "exit 3"]).status().unwrap().code());
    if env::args().len() > 1 {
        println!("{}", descend(0));
    }
}
