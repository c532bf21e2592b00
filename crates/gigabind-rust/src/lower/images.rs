//! The methods of `Image`, over the accessors of a texture.

use super::slices::Element;
use super::value::{Atom, Value};
use super::{Lowerer, Result};
use crate::ir::{Kind, Prim, Ty};

impl Lowerer<'_> {
    /// `ty` is that of the result. WGSL has a scalar where there is one axis, and four channels for every format.
    pub(super) fn image_method(
        &mut self,
        field: usize,
        method: &str,
        arguments: Vec<Value>,
        ty: &Ty,
    ) -> Result<Value> {
        let (name, is_writable) =
            (self.fields[field].field.name.clone(), self.fields[field].field.is_writable());
        let mut arguments = arguments.into_iter();
        let Some(position) = arguments.next() else {
            let has_one_axis = ty.len() == Some(1);
            let size = Atom {
                is_trusted: true,
                ..self.pure(
                    format!("{name}_size()"),
                    if has_one_axis { Prim::U32.into() } else { ty.clone() },
                )
            };
            return Ok(if has_one_axis {
                Value::Parts(ty.clone(), vec![size.into()])
            } else {
                size.into()
            });
        };
        let mut axes = self
            .parts(position)?
            .into_iter()
            .map(|it| self.atom(it))
            .collect::<Result<Vec<_>>>()?;
        let texel = arguments.next().map(|it| self.atom(it)).transpose()?;
        let element = Element { field, row: None, index: axes[0].clone(), bound: None, at: None };
        self.note_access(&element, texel.is_some())?;
        if texel.is_some() {
            axes[0] = self.unless_failed(&axes[0]);
        }
        let list = Vec::from_iter(axes.iter().map(Atom::to_string)).join(", ");
        let position = if axes.len() == 1 { list } else { format!("vec{}({list})", axes.len()) };
        let Some(texel) = texel else {
            let channel = if ty.kind == Kind::Array { "" } else { ".x" };
            let texel = self.impure(format!("{name}_{method}({position}){channel}"), ty.clone());
            if self.is_uniform() {
                self.note_uniform_read();
                self.meet();
            }
            return Ok(texel.into());
        };
        if !is_writable {
            return self.refuse(
                format!("cannot store to `{name}`, which is read-only"),
                "make the field `&mut`",
            );
        }
        self.code.note_write(&name);
        self.once(|this| this.located(format!("{name}_store({position}, vec4({texel}));"), None));
        Ok(Value::unit())
    }
}
