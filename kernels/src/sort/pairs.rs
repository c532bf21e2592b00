//! Keys and their values, which move together. A sort of keys alone has no values.

use std::ops::Range;

use gigabind::{Gpu, Result, SliceMut};

use crate::common::Scratch;

pub(super) struct Pairs<'a> {
    pub keys: SliceMut<'a, u32>,
    pub values: SliceMut<'a, u32>,
}

impl Pairs<'_> {
    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    /// The words that each pair takes.
    pub(super) fn words(&self) -> usize {
        if self.values.is_empty() { 1 } else { 2 }
    }

    pub(super) fn is_on_device(&self) -> bool {
        let values = self.values.as_slice();
        self.keys.as_slice().is_on_device() && (values.is_empty() || values.is_on_device())
    }

    pub(super) fn part(&mut self, range: Range<usize>) -> Pairs<'_> {
        let of_values = if self.values.is_empty() { 0..0 } else { range.clone() };
        Pairs {
            keys: self.keys.reborrow().slice_mut(range),
            values: self.values.reborrow().slice_mut(of_values),
        }
    }

    pub(super) async fn copy_from(&mut self, gpu: &Gpu, from: &Pairs<'_>) -> Result<()> {
        gpu.copy_async(&from.keys, &mut self.keys).await?;
        if self.values.is_empty() {
            Ok(())
        } else {
            gpu.copy_async(&from.values, &mut self.values).await
        }
    }
}

/// Temporary pairs.
pub(super) struct Store([Scratch; 2]);

impl Store {
    /// Space on the device for `len` of such `pairs`.
    pub(super) async fn on_device(gpu: &Gpu, pairs: &Pairs<'_>, len: usize) -> Result<Self> {
        Ok(Self([
            Scratch::on_device(gpu, len).await?,
            Scratch::on_device(gpu, len * (pairs.words() - 1)).await?,
        ]))
    }

    /// Space for all of `pairs`: where they lie if `may_use_device`, and otherwise on the host.
    pub(super) async fn beside(gpu: &Gpu, pairs: &Pairs<'_>, may_use_device: bool) -> Result<Self> {
        let (keys, values) = (pairs.keys.as_slice(), pairs.values.as_slice());
        Ok(Self(match may_use_device {
            true => [
                Scratch::beside(gpu, keys, keys.len()).await?,
                Scratch::beside(gpu, values, values.len()).await?,
            ],
            false => [Scratch::on_host(keys.len())?, Scratch::on_host(values.len())?],
        }))
    }

    pub(super) fn pairs(&mut self) -> Pairs<'_> {
        let [keys, values] = &mut self.0;
        Pairs { keys: keys.get_mut(), values: values.get_mut() }
    }
}
