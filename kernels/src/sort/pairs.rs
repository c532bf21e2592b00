//! Keys and the words of their values, which move together. A sort of keys alone has no values.

use std::ops::Range;

use gigabind::{Gpu, GpuType, Result, SliceMut};

use crate::common::Scratch;

pub(super) struct Pairs<'a, K> {
    pub keys: SliceMut<'a, K>,
    pub values: SliceMut<'a, u32>,
    /// How many of those each key has.
    pub value_words: usize,
}

impl<K: GpuType> Pairs<'_, K> {
    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    /// The size of a key, and of a value.
    pub(super) fn sizes(&self) -> [usize; 2] {
        [size_of::<K>(), 4 * self.value_words]
    }

    pub(super) fn is_on_device(&self) -> bool {
        let values = self.values.as_slice();
        self.keys.as_slice().is_on_device() && (values.is_empty() || values.is_on_device())
    }

    pub(super) fn part(&mut self, range: Range<usize>) -> Pairs<'_, K> {
        let value_words = self.value_words;
        let values =
            self.values.reborrow().slice_mut(range.start * value_words..range.end * value_words);
        Pairs { keys: self.keys.reborrow().slice_mut(range), values, value_words }
    }

    pub(super) async fn copy_from(&mut self, gpu: &Gpu, from: &Pairs<'_, K>) -> Result<()> {
        gpu.copy_async(&from.keys, &mut self.keys).await?;
        if self.values.is_empty() {
            Ok(())
        } else {
            gpu.copy_async(&from.values, &mut self.values).await
        }
    }
}

/// Temporary pairs.
pub(super) struct Store<K: GpuType> {
    keys: Scratch<K>,
    values: Scratch<u32>,
    value_words: usize,
}

impl<K: GpuType> Store<K> {
    pub(super) async fn on_device(gpu: &Gpu, len: usize, value_words: usize) -> Result<Self> {
        let keys = Scratch::on_device(gpu, len).await?;
        Ok(Self { keys, values: Scratch::on_device(gpu, len * value_words).await?, value_words })
    }

    pub(super) fn on_host(len: usize, value_words: usize) -> Result<Self> {
        Ok(Self {
            keys: Scratch::on_host(len)?,
            values: Scratch::on_host(len * value_words)?,
            value_words,
        })
    }

    pub(super) fn pairs(&mut self) -> Pairs<'_, K> {
        Pairs {
            keys: self.keys.get_mut(),
            values: self.values.get_mut(),
            value_words: self.value_words,
        }
    }
}
