//! Grouping and deduplication, in the order in which items first appear.

use std::hash::Hash;

use indexmap::IndexMap;
use itertools::Itertools;

pub fn group_by<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    get_key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    for item in items {
        groups.entry(get_key(&item)).or_default().push(item);
    }
    groups.into_iter().collect()
}

pub fn unique<T: Hash + Eq + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().unique().collect()
}

/// The first item for each key.
pub fn unique_by<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    get_key: impl Fn(&T) -> K,
) -> Vec<T> {
    items.into_iter().unique_by(get_key).collect()
}
