//! Sharing functions out among threads.

use rayon::prelude::*;

/// Works on the items in parallel, starting with the largest so that none of those is left for the end.
pub fn largest_first<T: Send>(items: &mut [T], size: impl Fn(&T) -> usize, work: impl Fn(&mut T) + Sync) {
    if let [only] = items {
        return work(only);
    }
    let mut sorted: Vec<&mut T> = items.iter_mut().collect();
    sorted.sort_by_cached_key(|item| std::cmp::Reverse(size(item)));
    sorted.into_iter().par_bridge().for_each(&work);
}
