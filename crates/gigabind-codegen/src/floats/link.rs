//! Copies functions from one naga module into another.
//!
//! Joining their texts would not do, as a kernel may hide `min` or `floor` behind a name of its own.

use std::collections::HashMap;

use naga::{Constant, Expression, Function, Handle, Module, Span, Type, TypeInner};

use super::calls;
use crate::statements::named_type;

/// It knows what the library has: functions, constants, structs and arrays, but no variables.
pub(super) struct Linker<'a> {
    from: &'a Module,
    into: &'a mut Module,
    functions: HashMap<Handle<Function>, Handle<Function>>,
    constants: HashMap<Handle<Constant>, Handle<Constant>>,
    types: HashMap<Handle<Type>, Handle<Type>>,
}

impl<'a> Linker<'a> {
    pub(super) fn new(from: &'a Module, into: &'a mut Module) -> Self {
        Self {
            from,
            into,
            functions: HashMap::new(),
            constants: HashMap::new(),
            types: HashMap::new(),
        }
    }

    /// Makes calls of the library's `function` go to `own`, which the other module has already.
    pub(super) fn resolve(&mut self, function: Handle<Function>, own: Handle<Function>) {
        self.functions.insert(function, own);
    }

    /// The same for a type.
    pub(super) fn resolve_type(&mut self, ty: Handle<Type>, own: Handle<Type>) {
        self.types.insert(ty, own);
    }

    /// Copies a function, after all that it uses.
    pub(super) fn function(&mut self, handle: Handle<Function>) -> Handle<Function> {
        if let Some(known) = self.functions.get(&handle) {
            return *known;
        }
        let mut function = self.from.functions[handle].clone();
        calls::redirect(&mut function, |callee| self.function(callee));
        let arguments = function.arguments.iter_mut().map(|it| &mut it.ty);
        let locals = function.local_variables.iter_mut().map(|(_, it)| &mut it.ty);
        for ty in arguments.chain(locals).chain(function.result.as_mut().map(|it| &mut it.ty)) {
            *ty = self.ty(*ty);
        }
        // Places in the library's text would pass for places in the kernel's.
        for (_, mut expression, _) in function.expressions.take().drain() {
            self.translate(&mut expression);
            function.expressions.append(expression, Span::UNDEFINED);
        }
        let copy = self.into.functions.append(function, Span::UNDEFINED);
        self.functions.insert(handle, copy);
        copy
    }

    fn translate(&mut self, expression: &mut Expression) {
        if let Some(ty) = named_type(expression) {
            *ty = self.ty(*ty);
        } else if let Expression::Constant(constant) = expression {
            *constant = self.constant(*constant);
        }
    }

    fn ty(&mut self, handle: Handle<Type>) -> Handle<Type> {
        if let Some(known) = self.types.get(&handle) {
            return *known;
        }
        let mut ty = self.from.types[handle].clone();
        match &mut ty.inner {
            TypeInner::Array { base, .. } => *base = self.ty(*base),
            TypeInner::Struct { members, .. } => {
                members.iter_mut().for_each(|member| member.ty = self.ty(member.ty));
            }
            // An alias has left its name here.
            _ => ty.name = None,
        }
        self.into.types.insert(ty, Span::UNDEFINED)
    }

    fn constant(&mut self, handle: Handle<Constant>) -> Handle<Constant> {
        if let Some(known) = self.constants.get(&handle) {
            return *known;
        }
        let Constant { name, ty, init } = self.from.constants[handle].clone();
        let constant = Constant { name, ty: self.ty(ty), init: self.value(init) };
        let copy = self.into.constants.append(constant, Span::UNDEFINED);
        self.constants.insert(handle, copy);
        copy
    }

    fn value(&mut self, handle: Handle<Expression>) -> Handle<Expression> {
        let mut expression = self.from.global_expressions[handle].clone();
        match &mut expression {
            Expression::Compose { components, .. } => {
                components.iter_mut().for_each(|it| *it = self.value(*it));
            }
            Expression::Splat { value, .. } => *value = self.value(*value),
            _ => {}
        }
        self.translate(&mut expression);
        self.into.global_expressions.append(expression, Span::UNDEFINED)
    }
}
