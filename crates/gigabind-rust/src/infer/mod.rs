//! Gives each expression of a function its type, in the order in which rustc does.
//!
//! rustc checks the same function, so this need not find every mistake. It must only never accept code with
//! other types than rustc's, and the [twin](crate::front::twin) proves that.

mod calls;
mod expr;
mod flow;
mod generics;
mod literals;
mod macros;
mod members;
mod operators;
mod patterns;
mod printing;
mod rules;
mod table;
mod types;
mod values;

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;

use crate::front::scope::Scope;
use crate::front::twin::Twin;
use crate::ir::{
    Body, Constant, Expr, ExprId, ExprKind, Function, Generic, Kind, Local, LocalId, Position,
    Prim, Ty,
};
use crate::stop::{Result, mistyped, refuse};
use flow::Target;
use literals::Literal;
use operators::Operation;
pub(crate) use table::Class;
use table::Table;

pub(crate) struct Checker<'a> {
    scope: &'a Scope<'a>,
    /// `Self`, and the generic parameters.
    aliases: Vec<(String, Ty)>,
    generics: Vec<Generic>,
    /// Whether an `impl Trait` declares a generic parameter here.
    is_in_parameters: bool,
    /// Innermost last.
    names: Vec<(String, Name)>,
    table: Table,
    body: Body,
    /// For each expression, the token that an error about it underlines.
    spans: Vec<Span>,
    /// For each variable, its declaration and its uses.
    mentions: Vec<(Ident, Vec<Ident>)>,
    literals: Vec<Literal>,
    /// The constants such as `PI`, whose paths do not say which float they are.
    float_constants: Vec<(syn::Path, Ty)>,
    /// The operators whose operands are not known yet.
    pending: Vec<Operation>,
    /// Those of the innermost function or closure.
    targets: Vec<Target>,
    result: Ty,
    /// The variables before this one lie outside the innermost `move` closure.
    first_unmoved: LocalId,
    /// How many constants are being evaluated around this code.
    depth: usize,
    twin: Twin,
}

#[derive(Clone)]
enum Name {
    Local(LocalId),
    /// A constant of a block: its address in the function, and a copy.
    Constant(*const syn::ItemConst, Rc<syn::ItemConst>),
}

/// A token at a span, for an error to underline.
#[derive(Clone, Copy)]
struct Mark(Span);

impl ToTokens for Mark {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        Ident::new("here", self.0).to_tokens(tokens);
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn new(scope: &'a Scope<'a>) -> Self {
        Self {
            scope,
            aliases: Vec::new(),
            generics: Vec::new(),
            is_in_parameters: false,
            names: Vec::new(),
            table: Table::default(),
            body: Body::default(),
            spans: Vec::new(),
            mentions: Vec::new(),
            literals: Vec::new(),
            float_constants: Vec::new(),
            pending: Vec::new(),
            targets: Vec::new(),
            result: Ty::unit(),
            first_unmoved: 0,
            depth: 0,
            twin: Twin::default(),
        }
    }

    pub(crate) fn alias(&mut self, name: &str, ty: Ty) {
        self.aliases.push((name.to_owned(), ty));
    }

    pub(crate) fn function(
        mut self,
        syntax: &syn::Signature,
        block: &syn::Block,
    ) -> Result<(Function, Twin)> {
        let signature = self.signature(syntax)?;
        for (input, parameter) in syntax.inputs.iter().zip(&signature.parameters) {
            let pattern = match input {
                syn::FnArg::Typed(it) => self.irrefutable(&it.pat, &parameter.ty)?,
                syn::FnArg::Receiver(it) => {
                    let name = Ident::new("self", it.self_token.span);
                    crate::ir::Pattern::Bind(self.declare(
                        &name,
                        parameter.ty.clone(),
                        it.mutability.is_some(),
                    ))
                }
            };
            self.body.parameters.push(pattern);
        }
        self.result = signature.result.clone();
        self.body.root = self.block(block, Some(&signature.result))?;
        self.finish()?;
        for (binding, uses) in self.mentions.iter().filter(|it| it.0 != "self" && it.0 != "_") {
            self.scope.audit.borrow_mut().variable(binding, uses);
        }
        Ok((Function { signature, body: self.body }, self.twin))
    }

    /// The value of `expr`, which may use constants and no variables.
    pub(crate) fn constant(&self, expr: &syn::Expr, ty: &Ty) -> Result<Constant> {
        const MOST_DEPTH: usize = 32;
        const HELP: &str =
            "build it from literals, arithmetic and other constants, or pass it as a parameter";
        let has_data = |ty: &Ty| {
            self.scope.items.is_enum(ty)
                && ty.kind != Kind::Option
                && self.scope.items.slots(ty).len() > 1
        };
        if self.depth > MOST_DEPTH
            || self.within(ty, &|it| it.is_reference() || !it.is_data() || has_data(it))
        {
            return refuse(
                expr,
                format!("a kernel cannot have this constant of type `{ty}`"),
                "use numbers, arrays, tuples and structs, with no references",
            );
        }
        let constants = self.names.iter().filter(|it| matches!(it.1, Name::Constant(..)));
        let mut inner = Self {
            names: constants.cloned().collect(),
            depth: self.depth + 1,
            ..Self::new(self.scope)
        };
        inner.aliases = self
            .aliases
            .iter()
            .filter(|it| !matches!(it.1.kind, Kind::Param(..)))
            .cloned()
            .collect();
        inner.body.root = inner.expect(expr, ty)?;
        inner.finish()?;
        let value = crate::lower::evaluate(self.scope.items, inner.body);
        value.map_or_else(|| refuse(expr, "gigabind cannot work out this constant", HELP), Ok)
    }

    /// Whether `test` holds for `ty`, or for the type of any part of it.
    fn within(&self, ty: &Ty, test: &dyn Fn(&Ty) -> bool) -> bool {
        let parts = if let Kind::Declared(..) = ty.kind {
            self.scope.items.slots(ty)
        } else {
            ty.args.clone()
        };
        test(ty) || parts.iter().any(|it| self.within(it, test))
    }

    fn is_builtin(&self) -> bool {
        self.scope.context.is_none()
    }

    fn add(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        use ExprKind::{
            Assign, Binary, Borrow, Call, Cast, For, Index, Negate, Not, Panic, Print, Subslice,
            Update, While,
        };
        let is_located = match kind {
            // A race names the accesses of a variable that lanes share.
            ExprKind::Local(local) => self.body.locals[local].is_mutable,
            Index(..) | Subslice(..) | Binary(..) | Update(..) | Assign(..) | Cast(_)
            | Call(..) | Panic(_) | Print(..) => true,
            For(..) | While(..) | Borrow(_) | Negate(_) | Not(_) => true,
            _ => false,
        };
        let at = self.scope.context.filter(|_| is_located).map(|context| {
            let (location, files) = ((context.locate)(span), &mut self.body.files);
            let file = files.iter().position(|it| *it == location.file).unwrap_or(files.len());
            files.extend((file == files.len()).then_some(location.file));
            Position { file, line: location.line, column: location.column }
        });
        self.spans.push(span);
        self.body.exprs.push(Expr { kind, ty, at });
        self.spans.len() - 1
    }

    fn integer(&mut self, value: i64, prim: Prim, span: Span) -> ExprId {
        self.add(ExprKind::Constant(Constant::Bits(value as u64)), prim.into(), span)
    }

    fn declare(&mut self, ident: &Ident, ty: Ty, is_mutable: bool) -> LocalId {
        let (id, name) = (self.body.locals.len(), syn::ext::IdentExt::unraw(ident).to_string());
        self.names.push((name.clone(), Name::Local(id)));
        self.body.locals.push(Local { name, ty, is_mutable });
        self.mentions.push((ident.clone(), Vec::new()));
        id
    }

    /// A statement that keeps `value`, and an expression that then gives it.
    fn keep(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let (ty, span) = (self.type_of(value), self.spans[value]);
        let local = self.declare(&Ident::new("_", span), ty.clone(), false);
        let statement = self.add(
            ExprKind::Let(crate::ir::Pattern::Bind(local), Some(value), None),
            Ty::unit(),
            span,
        );
        (statement, self.add(ExprKind::Local(local), ty, span))
    }

    /// Runs `check` with names of its own.
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.names.len();
        let outcome = check(self);
        self.names.truncate(outer);
        outcome
    }

    fn fresh(&mut self) -> Ty {
        self.table.fresh(Class::Any)
    }

    fn type_of(&self, id: ExprId) -> Ty {
        self.table.resolve(&self.body.exprs[id].ty)
    }

    /// `ty`, where rustc too has to know its constructor by now.
    fn known(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        self.settle()?;
        let ty = self.table.resolve(ty);
        match self.table.class(ty.referent()) {
            Some(Class::Any) => mistyped(Mark(span), "gigabind does not know the type of this yet"),
            _ => Ok(ty),
        }
    }

    fn unify(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        if self.table.unify(found, expected) {
            return Ok(());
        }
        let [found, expected] = [found, expected].map(|it| self.table.resolve(it));
        mistyped(Mark(span), format!("gigabind expects `{expected}` here, and finds `{found}`"))
    }
}
