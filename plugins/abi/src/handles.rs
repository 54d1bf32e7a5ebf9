//! Handles are dense indices from 0, so an array is the natural map. None is reused while a pass runs, but
//! those within a function may be numbered afresh between passes.

use std::marker::PhantomData;

/// What all handles share.
pub trait Handle: Copy + Eq {
    /// The handle with this index.
    fn new(index: usize) -> Self;
    /// The handle as an array index.
    fn index(self) -> usize;
}

handles! {
    /// A basic block.
    Block "block";
    /// An instruction.
    Inst "inst";
    /// An SSA value: an instruction's result or a block's parameter.
    Value "v";
    /// One destination of a branch, with the arguments that it passes.
    Edge "edge";
    /// One place where a value is used. It is valid until the argument list that holds it changes length.
    Use "use";
    /// A stack slot.
    Slot "ss";
    /// A signature. Within a function, equal signatures have equal handles.
    Signature "sig";
    /// A 128-bit constant. Within a function, equal constants have equal handles.
    Constant "const";
    /// An inline assembly statement.
    Asm "asm";
    /// A call that was inlined.
    InlineSite "site";
    /// A natural loop.
    Loop "loop";
    /// Since 1.3. Some blocks and their copies, from `copy_blocks` until `mend_copies`.
    CopySet "copies";
    /// A function, an object or an alias of the module.
    Symbol "symbol";
    /// A source file.
    File "file";
}

/// Consecutive handles, or consecutive entries of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    /// The first index.
    pub start: u32,
    /// How many.
    pub count: u32,
}

impl Span {
    /// The indices.
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.count as usize
    }

    /// The indices as handles.
    #[inline]
    pub fn handles<H: Handle>(self) -> Handles<H> {
        Handles { range: self.start..self.start + self.count, kind: PhantomData }
    }
}

/// An iterator over consecutive handles. It borrows nothing.
#[derive(Clone, Debug)]
pub struct Handles<H> {
    range: std::ops::Range<u32>,
    kind: PhantomData<H>,
}

impl<H: Handle> Iterator for Handles<H> {
    type Item = H;

    #[inline]
    fn next(&mut self) -> Option<H> {
        self.nth(0)
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<H> {
        self.range.nth(skipped).map(|index| H::new(index as usize))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.range.size_hint()
    }
}

impl<H: Handle> DoubleEndedIterator for Handles<H> {
    #[inline]
    fn next_back(&mut self) -> Option<H> {
        self.range.next_back().map(|index| H::new(index as usize))
    }
}

impl<H: Handle> ExactSizeIterator for Handles<H> {}

/// An array that the host owns.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct List<T> {
    /// Never null.
    pub data: *const T,
    /// How many items.
    pub count: usize,
}

impl<T> From<&[T]> for List<T> {
    #[inline]
    fn from(items: &[T]) -> List<T> {
        List { data: items.as_ptr(), count: items.len() }
    }
}

/// Two lists are equal if they are the same array.
impl<T> PartialEq for List<T> {
    fn eq(&self, other: &List<T>) -> bool {
        (self.data, self.count) == (other.data, other.count)
    }
}

impl<T> Eq for List<T> {}

impl<T> std::hash::Hash for List<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.data, self.count).hash(state);
    }
}

impl<T> Default for List<T> {
    fn default() -> List<T> {
        List::from(&[][..])
    }
}
