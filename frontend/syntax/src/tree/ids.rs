//! Typed indices into the unit's arenas. Each is nonzero inside, so an `Option` of one costs nothing.

use cranelift_entity::EntityRef;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Index;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(NonZeroU32);

        impl EntityRef for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

ids!(ExprId, StmtId, GlobalId, LocalId, LabelId, StringId, WideId, InitializerId, SwitchId, AsmId);
ids!(RecordId, FieldId, EnumId, SignatureId, TypedefId);

/// A run of items in a [`Pool`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct List<T> {
    start: u32,
    len: u32,
    item: PhantomData<T>,
}

impl<T> List<T> {
    pub const EMPTY: List<T> = List { start: 0, len: 0, item: PhantomData };

    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

/// Many short lists in one allocation.
#[derive(Debug)]
pub struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool(Vec::new())
    }
}

impl<T: Copy> Pool<T> {
    pub fn add(&mut self, items: &[T]) -> List<T> {
        let start = self.0.len() as u32;
        self.0.extend_from_slice(items);
        List { start, len: items.len() as u32, item: PhantomData }
    }
}

impl<T> Index<List<T>> for Pool<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: List<T>) -> &[T] {
        &self.0[list.start as usize..][..list.len as usize]
    }
}
