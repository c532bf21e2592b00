//! Calls. A helper that takes and gives plain data becomes a WGSL function, and all else is inlined.

use std::rc::Rc;

use super::flow::has_value;
use super::places::Place;
use super::value::{Atom, Value};
use super::{Halt, Lowerer, Purpose, Result};
use crate::builtins;
use crate::ir::{Callee, Expr, ExprId, ExprKind, Id, Item, Kind, Op, Pattern, Prim, Ty, View};

impl Lowerer<'_> {
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        callee: &Callee,
        generics: &[Ty],
        arguments: &[ExprId],
    ) -> Result<Value> {
        let (generics, ty) =
            (Vec::from_iter(generics.iter().map(|it| self.concrete(it))), self.concrete(&expr.ty));
        let is_table =
            |it: &Ty| matches!(it.kind, Kind::View(View::Atomic | View::Unordered | View::Scatter));
        let arguments = match (callee, arguments) {
            (Callee::Builtin(_), [table, index, rest @ ..]) if is_table(&generics[0]) => {
                [vec![self.eval(*table)?, self.eval_index(*index)?.into()], self.eval_all(rest)?]
                    .concat()
            }
            _ => self.eval_all(arguments)?,
        };
        self.locate(expr);
        match callee {
            Callee::Closure(closure) => {
                self.eval(*closure).and_then(|it| self.call_closure(it, arguments))
            }
            Callee::Builtin(name) => self.builtin(name, &generics, arguments, &ty),
            Callee::Item(id) => match &self.item_of(*id)?.function().signature {
                signature if signature.of_trait.is_some() => {
                    self.call_trait_member((*id, signature), generics, arguments)
                }
                _ => self.call_function(*id, generics, arguments),
            },
        }
    }

    pub(super) fn item_of(&self, id: Id) -> Result<Rc<Item>> {
        self.items.get(id).map_or_else(
            || {
                self.refuse(
                    "a helper of this kernel is missing",
                    "build every crate with one version of gigabind",
                )
            },
            Ok,
        )
    }

    pub(super) fn call_function(
        &mut self,
        id: Id,
        generics: Vec<Ty>,
        arguments: Vec<Value>,
    ) -> Result<Value> {
        let item = self.item_of(id)?;
        let signature = &item.function().signature;
        let result = signature.result.substitute(&generics);
        let mut parameters = signature.parameters.iter().map(|it| it.ty.substitute(&generics));
        let is_copied =
            |ty: Ty| ty.is_data() && !(ty.is_reference() && ty.referent().kind == Kind::Array);
        // In a team or a workgroup, a loop must know whether its lanes go together.
        if self.purpose != Purpose::Shader
            || signature.is_constant
            || self.team.is_some()
            || self.group.is_some()
            || !result.is_data()
            || !parameters.all(is_copied)
        {
            return self.inline(&item, generics, arguments);
        }
        let texts =
            arguments.into_iter().map(|it| Ok(self.atom(it)?.text)).collect::<Result<Vec<_>>>()?;
        let call = format!("{}({})", self.function(id, generics)?, texts.join(", "));
        if has_value(&result) {
            return Ok(self.impure(call, result.erased()).into());
        }
        self.code.push(call + ";");
        if result.kind == Kind::Never { Err(Halt::Diverged) } else { Ok(Value::unit()) }
    }

    /// The name of the WGSL function for a helper, which is printed on first use.
    pub(super) fn function(&mut self, id: Id, generics: Vec<Ty>) -> Result<String> {
        if let Some(known) = self.functions.get(&(id, generics.clone())) {
            return Ok(known.clone());
        }
        let item = self.item_of(id)?;
        let signature = &item.function().signature;
        let (name, result) =
            (self.code.name(&signature.name), signature.result.substitute(&generics));
        let (mut declared, mut arguments) = (Vec::new(), Vec::new());
        for parameter in &signature.parameters {
            let argument = Atom::unknown(
                self.code.name(&parameter.name),
                parameter.ty.substitute(&generics).erased(),
            );
            declared.push(format!("{argument}: {}", self.wgsl(&argument.ty)));
            arguments.push(argument.into());
        }
        let returns =
            if has_value(&result) { format!(" -> {}", self.wgsl(&result)) } else { String::new() };
        let outer = (std::mem::take(&mut self.code.lines), std::mem::take(&mut self.code.loops));
        self.code.push(format!("fn {name}({}){returns} {{", declared.join(", ")));
        self.finish_function(&item, generics.clone(), arguments)?;
        (self.code.lines, self.code.loops) = outer;
        self.functions.insert((id, generics), name.clone());
        Ok(name)
    }

    /// Prints the body of `item`, and ends the WGSL function that has been begun.
    pub(super) fn finish_function(
        &mut self,
        item: &Rc<Item>,
        generics: Vec<Ty>,
        arguments: Vec<Value>,
    ) -> Result<()> {
        let (function, result) =
            (item.function(), item.function().signature.result.substitute(&generics));
        let frame = self.add_frame(item, generics);
        self.enter(frame, &function.body.parameters, arguments, |this| {
            this.function_body(function.body.root, &result)
        })?;
        self.code.push("}");
        let lines = std::mem::take(&mut self.code.lines);
        self.code.finished.extend(lines);
        Ok(())
    }

    pub(super) fn inline(
        &mut self,
        item: &Rc<Item>,
        generics: Vec<Ty>,
        arguments: Vec<Value>,
    ) -> Result<Value> {
        let (function, result) =
            (item.function(), item.function().signature.result.substitute(&generics));
        let frame = self.add_frame(item, generics);
        self.enter(frame, &function.body.parameters, arguments, |this| {
            this.returning(function.body.root, &result)
        })
    }

    pub(super) fn call_closure(&mut self, closure: Value, arguments: Vec<Value>) -> Result<Value> {
        if let Value::Closure(frame, id) = self.force(closure)?
            && let function = Rc::clone(&self.frames[frame].function)
            && let Expr { kind: ExprKind::Closure(parameters, body), ty, .. } =
                &function.function().body.exprs[id]
        {
            return self.enter(frame, parameters, arguments, |this| {
                this.returning(*body, &this.concrete(&ty.args[parameters.len()]))
            });
        }
        self.refuse("a device cannot call this", "pass the closure itself")
    }

    /// Runs `body` in `frame`, with its parameters bound.
    fn enter<T>(
        &mut self,
        frame: usize,
        parameters: &[Pattern],
        arguments: Vec<Value>,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = (std::mem::replace(&mut self.frame, frame), self.at.clone());
        let mut pairs = parameters.iter().zip(arguments);
        let outcome = pairs
            .try_for_each(|(pattern, value)| self.bind(pattern, Place::Value(value)))
            .and_then(|()| body(self));
        (self.frame, self.at) = outer;
        outcome
    }

    /// Calls the method `name` of the first of `generics`. Its result is of type `ty`.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        generics: &[Ty],
        arguments: Vec<Value>,
        ty: &Ty,
    ) -> Result<Value> {
        let owner = &generics[0];
        match (builtins::instance(self.items, name, generics), &owner.kind) {
            (Ok(Some(item)), _) if self.purpose == Purpose::Host => {
                self.on_host(&item, owner, arguments)
            }
            (Ok(Some(item)), _) => self.inline(&item, Vec::new(), arguments),
            (Err(_), _) => self.refuse(
                format!("in a kernel, `{name}` does not work on `{owner}`"),
                "use another type, or write it out",
            ),
            (_, Kind::Iter(_)) => self.iterator_method(name, arguments),
            (_, Kind::View(view @ (View::Group | View::Lane))) => {
                self.group_method(*view, name, arguments, ty)
            }
            (_, Kind::View(view)) => self.view_method(*view, name, arguments, ty),
            _ => self.intrinsic(name, owner, arguments, &ty.erased()),
        }
    }

    /// A method of a number, an array or a slice that has no body.
    fn intrinsic(
        &mut self,
        name: &str,
        owner: &Ty,
        mut arguments: Vec<Value>,
        ty: &Ty,
    ) -> Result<Value> {
        match name {
            "from" | "into" | "cast" => return self.convert(arguments.remove(0), ty),
            "len" => return Ok(self.as_slice(Place::Value(arguments.remove(0)))?.len.into()),
            "from_fn" => {
                return self.array(ty, false, |this, at| {
                    this.call_closure(arguments[0].clone(), vec![at.into()])
                });
            }
            _ => {}
        }
        let (prim, atoms) = (
            owner.prim().unwrap_or(Prim::Bool),
            arguments.into_iter().map(|it| self.atom(it)).collect::<Result<Vec<_>>>()?,
        );
        Ok(Value::Atom(match (name, &atoms[..]) {
            ("MIN", []) => Atom::integer(*prim.values().start(), prim),
            ("MAX", []) => Atom::integer(*prim.values().end(), prim),
            ("BITS", []) => Atom::integer(prim.bits().into(), Prim::U32),
            ("_IS_WIDE", []) => Atom::bool(prim.bits() == 64),
            ("min" | "max", [a, b]) => self.extreme(name == "min", a.clone(), b.clone()),
            ("_minus", [a, b]) => self.wrapping(Op::Sub, a.clone(), b.clone()),
            ("_narrowed", [value]) => self.narrow(value.clone()),
            ("to_bits" | "from_bits", [value]) => {
                self.bitcast(value.clone(), ty.prim().unwrap_or(prim))
            }
            _ => {
                return self
                    .refuse(format!("in a kernel, `{owner}` has no `{name}`"), "write that out");
            }
        }))
    }
}
