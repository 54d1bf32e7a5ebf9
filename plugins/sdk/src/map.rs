//! An array indexed by handles.

use crate::Handle;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A map in which every handle starts with the same value. It grows when written to, so new handles need no care.
#[derive(Clone, Debug)]
pub struct Map<H, T> {
    items: Vec<T>,
    fill: T,
    key: PhantomData<H>,
}

impl<H: Handle, T: Clone> Map<H, T> {
    /// A map with room for `count` handles, all with the value `fill`.
    pub fn new(count: usize, fill: T) -> Map<H, T> {
        Map { items: vec![fill.clone(); count], fill, key: PhantomData }
    }

    /// Gives every handle the first value again, keeping the memory.
    pub fn clear(&mut self) {
        self.items.clear();
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        assert!(index != u32::MAX as usize, "the handle none cannot be given a value");
        self.items.resize(index + 1, self.fill.clone());
    }
}

impl<H: Handle, T: Clone + Default> Default for Map<H, T> {
    fn default() -> Map<H, T> {
        Map::new(0, T::default())
    }
}

impl<H: Handle, T> Index<H> for Map<H, T> {
    type Output = T;

    #[inline]
    fn index(&self, handle: H) -> &T {
        self.items.get(handle.index()).unwrap_or(&self.fill)
    }
}

impl<H: Handle, T: Clone> IndexMut<H> for Map<H, T> {
    #[inline]
    fn index_mut(&mut self, handle: H) -> &mut T {
        if handle.index() >= self.items.len() {
            self.grow(handle.index());
        }
        &mut self.items[handle.index()]
    }
}
