//! The functions of whole vectors and matrices. A matrix is its columns, end to end.

use naga::BinaryOperator::{self as Binary, Add, Divide, Less, Multiply, Subtract};
use naga::{Expression, Handle, MathFunction as Math, UnaryOperator};

use super::number::Number;
use super::{Lowerer, Result};

fn row(matrix: &[Number], rows: usize, index: usize) -> Vec<Number> {
    matrix.iter().copied().skip(index).step_by(rows).collect()
}

impl Lowerer<'_> {
    /// `None` for other functions. `columns` is of the first argument, if that is a matrix.
    pub(super) fn geometry(
        &mut self,
        function: Math,
        values: &[Vec<Number>],
        columns: usize,
    ) -> Result<Option<Vec<Number>>> {
        let a = &values[0];
        Ok(Some(match function {
            Math::Dot => vec![self.dot(a, &values[1])?],
            Math::Length => vec![self.length(a)?],
            Math::Distance => {
                let between = self.pairwise(Subtract, a, &values[1])?;
                vec![self.length(&between)?]
            }
            Math::Normalize => {
                let length = self.length(a)?;
                self.pairwise(Divide, a, &[length])?
            }
            Math::Cross => {
                let turned =
                    |vector: &[Number], by: usize| [0, 1, 2].map(|at| vector[(at + by) % 3]);
                let forward = self.pairwise(Multiply, &turned(a, 1), &turned(&values[1], 2))?;
                let backward = self.pairwise(Multiply, &turned(a, 2), &turned(&values[1], 1))?;
                self.pairwise(Subtract, &forward, &backward)?
            }
            Math::FaceForward => {
                let (facing, zero) =
                    (self.dot(&values[1], &values[2])?, self.constant_like(a[0], 0.0));
                let is_kept = self.binary(Less, facing, zero)?;
                let mut face = |it| {
                    let flipped = self.unary(UnaryOperator::Negate, it)?;
                    Ok(self.choose(flipped, it, is_kept))
                };
                a.iter().map(|it| face(*it)).collect::<Result<_>>()?
            }
            Math::Reflect => {
                let along = self.dot(&values[1], a)?;
                let twice = self.binary(Add, along, along)?;
                let away = self.pairwise(Multiply, &values[1], &[twice])?;
                self.pairwise(Subtract, a, &away)?
            }
            Math::Refract => self.refract(a, &values[1], values[2][0])?,
            Math::Transpose => {
                let rows = a.len() / columns;
                (0..rows).flat_map(|index| row(a, rows, index)).collect()
            }
            Math::Determinant => vec![self.determinant(a, columns)?],
            _ => return Ok(None),
        }))
    }

    pub(super) fn dot(&mut self, a: &[Number], b: &[Number]) -> Result<Number> {
        let products = self.pairwise(Multiply, a, b)?;
        self.fold(Add, &products)
    }

    fn length(&mut self, vector: &[Number]) -> Result<Number> {
        if let [_] = vector {
            return self.function(Math::Abs, vector);
        }
        let square = self.dot(vector, vector)?;
        self.function(Math::Sqrt, &[square])
    }

    fn refract(
        &mut self,
        incident: &[Number],
        normal: &[Number],
        ratio: Number,
    ) -> Result<Vec<Number>> {
        let [zero, one] = [0.0, 1.0].map(|it| self.constant_like(ratio, it));
        let cosine = self.dot(normal, incident)?;
        let cosine_squared = self.binary(Multiply, cosine, cosine)?;
        let sine_squared = self.binary(Subtract, one, cosine_squared)?;
        let bent_sine_squared = self.fold(Multiply, &[ratio, ratio, sine_squared])?;
        let bent_cosine_squared = self.binary(Subtract, one, bent_sine_squared)?;
        let is_reflected = self.binary(Less, bent_cosine_squared, zero)?;
        let bent_cosine = self.function(Math::Sqrt, &[bent_cosine_squared])?;
        let scaled_cosine = self.binary(Multiply, ratio, cosine)?;
        let depth = self.binary(Add, scaled_cosine, bent_cosine)?;
        let (onward, inward) = (
            self.pairwise(Multiply, incident, &[ratio])?,
            self.pairwise(Multiply, normal, &[depth])?,
        );
        let bent = self.pairwise(Subtract, &onward, &inward)?;
        Ok(bent.into_iter().map(|it| self.choose(it, zero, is_reflected)).collect())
    }

    /// Expands along the first column. Minors that recur are computed once.
    fn determinant(&mut self, matrix: &[Number], size: usize) -> Result<Number> {
        let mut total = matrix[0];
        for index in (0..size).filter(|_| size > 1) {
            let others = (size..matrix.len()).filter(|at| at % size != index);
            let minor: Vec<_> = others.map(|at| matrix[at]).collect();
            let minor = self.determinant(&minor, size - 1)?;
            let term = self.binary(Multiply, matrix[index], minor)?;
            total = match index {
                0 => term,
                _ => self.binary(if index % 2 == 1 { Subtract } else { Add }, total, term)?,
            };
        }
        Ok(total)
    }

    /// `None` if the operation works on each component alone.
    pub(super) fn matrix_product(
        &mut self,
        operator: Binary,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Result<Option<Vec<Number>>> {
        let layouts = [self.type_of(left)?, self.type_of(right)?];
        let is_matrix =
            layouts.each_ref().map(|it| it.part(0).is_some_and(|it| it.layout.count() > 0));
        if operator != Multiply
            || is_matrix == [false; 2]
            || layouts.iter().any(|it| it.count() == 0)
        {
            return Ok(None);
        }
        // A vector on the left is one row, and on the right one column.
        let (left, right, inner) =
            (self.numbers(left)?, self.numbers(right)?, layouts[0].count() as usize);
        let rows = left.len() / inner;
        let cells =
            right.chunks(inner).flat_map(|column| (0..rows).map(move |index| (column, index)));
        cells
            .map(|(column, index)| self.dot(&row(&left, rows, index), column))
            .collect::<Result<_>>()
            .map(Some)
    }
}
