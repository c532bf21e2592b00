//! Decides where each variable is stored.

use std::rc::Rc;

use naga::{AddressSpace, Function, GlobalVariable, Handle, ImageClass, LocalVariable};
use naga::{StorageAccess, TypeInner};

use super::layout::Layout;
use super::pointer::{Location, Pointer};
use super::{Item, Lowerer, Result, within};
use crate::code::{Action, Need, Space, Value};

/// Every branch copies the list of what variables hold, so large ones live in memory.
const MOST_NAMED_WORDS: u32 = 64;

/// Each thread holds this for up to 1,024 lanes.
const MOST_PRIVATE_BYTES: usize = 256 << 10;

/// Far more than any GPU has.
const MOST_WORKGROUP_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    Global(Handle<GlobalVariable>),
    /// The entry point has no handle.
    Local(Option<Handle<Function>>, Handle<LocalVariable>),
}

/// The words of a lane's own memory that are in use, and the most that ever were.
#[derive(Default)]
pub(super) struct Stack {
    pub top: u32,
    pub peak: u32,
}

impl Lowerer<'_> {
    pub(super) fn declare_globals(&mut self) -> Result<()> {
        let (module, info) = (self.module, self.frame.info);
        let mut used: Vec<_> = module
            .global_variables
            .iter()
            .filter(|(handle, _)| !info[*handle].is_empty())
            .collect();
        used.sort_by_key(|(_, global)| global.binding);
        for (handle, _) in used {
            self.global(handle)?;
        }
        Ok(())
    }

    /// Declares it too, if the shader names it without touching it.
    pub(super) fn global(&mut self, handle: Handle<GlobalVariable>) -> Result<Item> {
        if let Some(item) = self.globals.get(&handle) {
            return Ok(item.clone());
        }
        self.span = self.module.global_variables.get_span(handle);
        let global = &self.module.global_variables[handle];
        let item = match global.space {
            AddressSpace::Handle => Item::Handle(self.bind_handle(global)?),
            _ => Item::Pointer(self.place_global(handle, global)?),
        };
        self.globals.insert(handle, item.clone());
        Ok(item)
    }

    fn place_global(
        &mut self,
        handle: Handle<GlobalVariable>,
        global: &GlobalVariable,
    ) -> Result<Pointer> {
        let layout = self.layout(global.ty)?;
        let unit_bytes = if layout.has_halves { 2 } else { 4 };
        let buffer = |space, writes| Location::Buffer { space, unit_bytes, writes };
        let (location, offset) = match global.space {
            AddressSpace::Private => {
                let initial = global.init.map(|init| self.constant_expression(init)).transpose()?;
                return self.declare(Variable::Global(handle), layout, initial);
            }
            AddressSpace::WorkGroup => {
                let offset = self.workgroup_words;
                self.cooperates = true;
                self.workgroup_words = offset.saturating_add(layout.words);
                let bytes = (self.workgroup_words as usize).saturating_mul(4);
                within(bytes, MOST_WORKGROUP_BYTES, "bytes of workgroup memory")?;
                (Location::Workgroup, offset)
            }
            AddressSpace::Immediate => (buffer(Space::Immediates, false), 0),
            AddressSpace::Uniform | AddressSpace::Storage { .. } => {
                let writes = global.space.access().contains(StorageAccess::STORE);
                (
                    buffer(
                        Space::Binding(self.bind(global, Need::Buffer { writes, is_swept: true })?),
                        writes,
                    ),
                    0,
                )
            }
            other => return Err(self.unsupported_variant(&other)),
        };
        Ok(Pointer { location, layout, offset, shift: None })
    }

    fn bind_handle(&mut self, global: &GlobalVariable) -> Result<usize> {
        let need = match self.module.types[global.ty].inner {
            TypeInner::Sampler { comparison: false } => Need::Sampler,
            TypeInner::Sampler { .. } => return Err(self.unsupported("comparison samplers")),
            TypeInner::Image { dim, arrayed, class } => {
                self.check_texture_type(dim, arrayed, class)?;
                let writes = matches!(class, ImageClass::Storage { access, .. } if access.contains(StorageAccess::STORE));
                Need::Texture { writes }
            }
            TypeInner::BindingArray { .. } => return Err(self.unsupported("binding arrays")),
            ref other => return Err(self.unsupported_variant(other)),
        };
        self.bind(global, need)
    }

    fn bind(&mut self, global: &GlobalVariable, need: Need) -> Result<usize> {
        let binding =
            global.binding.ok_or_else(|| self.unsupported("resources with no binding"))?;
        self.bindings.push((binding, need));
        Ok(self.bindings.len() - 1)
    }

    /// Allocates a variable of one invocation, which starts as `initial` or else as zero.
    pub(super) fn declare(
        &mut self,
        variable: Variable,
        layout: Rc<Layout>,
        initial: Option<Vec<Value>>,
    ) -> Result<Pointer> {
        let words = layout.words;
        let (location, offset) = if words > MOST_NAMED_WORDS || self.indexed.contains(&variable) {
            let Stack { top, peak } = &mut self.private_words;
            let offset = std::mem::replace(top, top.saturating_add(words));
            *peak = (*peak).max(*top);
            let bytes = (*peak as usize).saturating_mul(4);
            within(bytes, MOST_PRIVATE_BYTES, "bytes of variables in one invocation")?;
            if initial.is_none() {
                self.code.push(Action::ClearPrivate { offset, words }, Vec::new(), Vec::new());
            }
            (Location::Private, offset)
        } else {
            let first = self.name_words(words);
            (Location::Named { variable, first, words }, first)
        };
        let pointer = Pointer { location, layout, offset, shift: None };
        if let Some(initial) = initial {
            self.store(&pointer, &initial)?;
        }
        Ok(pointer)
    }

    /// Adds zeros to what variables hold, and returns the position of the first.
    pub(super) fn name_words(&mut self, words: u32) -> u32 {
        let (first, zero) = (self.flow.held.len(), self.code.constant(0));
        self.flow.held.resize(first + words as usize, zero);
        first as u32
    }

    /// What the variable that faults report holds here.
    pub(super) fn watched(&self) -> Option<Value> {
        let name = self.checks?.watched.as_ref()?;
        let mut globals = self.module.global_variables.iter();
        let (handle, _) = globals.find(|(_, global)| global.name.as_ref() == Some(name))?;
        match self.globals.get(&handle)? {
            Item::Pointer(Pointer { location: Location::Named { first, .. }, .. }) => {
                self.flow.held.get(*first as usize).copied()
            }
            _ => None,
        }
    }
}
