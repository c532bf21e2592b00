//! The built-in methods in code for the host, which must give the very bits that the user's function does.

use std::rc::Rc;

use super::value::Value;
use super::{Lowerer, Result};
use crate::ir::{Item, Kind, Prim, Ty};
use crate::lanes::HOST_PREFIX;

/// The methods of glam's float vectors that round at most once for each component.
#[rustfmt::skip]
const EXACT: [&str; 17] = [
    "new", "splat", "from_array", "from_slice", "to_array", "extend", "truncate", "map", "select", "abs", "min", "max", "clamp", "floor",
    "ceil", "trunc", "clone",
];

/// Those that glam works out in the order that ours do, unless a vector has four components.
#[rustfmt::skip]
const IN_ORDER: [&str; 11] = [
    "dot", "length", "length_squared", "length_recip", "distance", "distance_squared", "normalize", "element_sum", "cross", "perp",
    "perp_dot",
];

/// Those of a complex number that have num-complex's own formulas, and only arithmetic in them.
const EXACT_COMPLEX: [&str; 8] =
    ["new", "i", "conj", "norm_sqr", "scale", "unscale", "inv", "clone"];

impl Lowerer<'_> {
    /// Calls `method`, which is one of `owner`.
    pub(super) fn on_host(
        &mut self,
        method: &Rc<Item>,
        owner: &Ty,
        arguments: Vec<Value>,
    ) -> Result<Value> {
        let signature = &method.function().signature;
        let (name, types) = (&*signature.name, signature.parameters.iter().map(|it| &it.ty));
        let is_exact = match owner.kind {
            Kind::Vector | Kind::Vec3A if owner.args[0].prim().is_some_and(Prim::is_float) => {
                arguments.is_empty()
                    || ["_", "as_", "cmp"].iter().any(|it| name.starts_with(it))
                    || EXACT.contains(&name)
                    || IN_ORDER.contains(&name)
                        && owner.kind == Kind::Vector
                        && owner.len() < Some(4)
            }
            Kind::Complex => name.starts_with('_') || EXACT_COMPLEX.contains(&name),
            Kind::Matrix | Kind::Quat => false,
            _ => true,
        };
        if !is_exact {
            return self.refuse(format!("the host's `{name}` may round otherwise"), "");
        }
        // The host's own `clamp` would panic for lanes that are not running.
        let is_the_hosts = owner.prim().is_some_and(Prim::is_float)
            && signature.has_receiver()
            && !(name.starts_with('_') || name == "clamp")
            && types.clone().chain([&signature.result]).all(|it| it.prim().is_some());
        if !is_the_hosts {
            return self.inline(method, Vec::new(), arguments);
        }
        let parameters =
            Vec::from_iter(types.enumerate().map(|(at, ty)| format!("a{at}: {}", self.wgsl(ty))));
        let (function, result) =
            (format!("{HOST_PREFIX}{owner}_{name}"), self.wgsl(&signature.result));
        self.code.declarations.insert(format!(
            "fn {function}({}) -> {result} {{ return {result}(); }}",
            parameters.join(", ")
        ));
        let arguments =
            arguments.into_iter().map(|it| Ok(self.atom(it)?.text)).collect::<Result<Vec<_>>>()?;
        Ok(self
            .pure(format!("{function}({})", arguments.join(", ")), signature.result.clone())
            .into())
    }
}
