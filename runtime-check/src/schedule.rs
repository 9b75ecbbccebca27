//! Works through a list on several threads.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use crate::process;

/// Applies `work` to each item and its index on up to `jobs` threads. The results keep the items' order.
pub fn map<T: Sync, R: Send>(items: &[T], jobs: Option<usize>, work: impl Fn(usize, &T) -> R + Sync) -> Result<Vec<R>> {
    let jobs = jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..jobs.max(1).min(items.len()) {
            scope.spawn(|| {
                while !process::interrupted() {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    let result = work(index, item);
                    results.lock().expect("pushing does not panic").push((index, result));
                }
            });
        }
    });
    ensure!(!process::interrupted(), "interrupted");
    let mut results = results.into_inner().expect("pushing does not panic");
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
