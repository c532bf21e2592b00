//! Workgroup kernels. Only a phase has a lane, so the code around the phases is uniform, and every lane meets each barrier.

use std::collections::HashMap;

use gigabind_codegen::{FAILED_FUNCTION, Role, SCAN_PREFIX};

use super::shared::Variables;
use super::value::{Atom, Value};
use super::{Lowerer, Result, reached};
use crate::ir::{Kind, Prim, Ty, View};

pub(super) const LANE_INDEX: &str = "gb_lane_index";

/// A variable that says whether the workgroup knows of a fault. Unlike a lane's own, it is uniform.
const STOPPED: &str = "gb_stopped";

const PARAMETERS: &str = "@builtin(workgroup_id) gb_group_id: vec3<u32>, @builtin(num_workgroups) gb_group_count: vec3<u32>, \
    @builtin(local_invocation_id) gb_lane_id: vec3<u32>, @builtin(local_invocation_index) gb_lane_index: u32";

pub(super) struct Group {
    /// The lanes along each axis.
    size: [u32; 3],
    /// Present inside a phase.
    pub phase: Option<Phase>,
    pub variables: Variables,
    /// For each field that is pushed onto, the number of the one phase that may.
    pushing_phases: HashMap<usize, usize>,
    /// Whether an earlier phase has left values that other lanes can read.
    has_shared_values: bool,
}

#[derive(Default)]
pub(super) struct Phase {
    /// Its first line.
    pub start: usize,
    number: usize,
    is_in_loop: bool,
    /// What it uses that other lanes may write.
    pub uses_workgroup_memory: bool,
    uses_storage: bool,
    uses_texture: bool,
    /// The places in workgroup memory that it has read.
    pub reads: Vec<String>,
}

/// A lane that has failed runs on with wrong values, which could keep a loop from ending. These say which loops those could reach.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Hazards {
    has_uniform_loop: bool,
    /// Whether the uniform code reads what the lanes have worked out.
    has_uniform_read: bool,
    /// Whether a lane's own loop may depend on another lane's values.
    has_late_loop: bool,
}

impl Hazards {
    /// Whether the lanes must tell each other of their faults, which takes one more barrier.
    fn shares_faults(self) -> bool {
        self.has_late_loop || self.has_uniform_loop && self.has_uniform_read
    }
}

impl Group {
    pub(super) fn lanes(&self) -> u64 {
        self.size.iter().map(|it| u64::from(*it)).fold(1, u64::saturating_mul)
    }
}

impl Lowerer<'_> {
    /// Begins the entry point of a kernel that takes a `ty`.
    pub(super) fn begin_workgroup_kernel(&mut self, ty: &Ty) {
        let size =
            [0, 1, 2].map(|axis| if let Kind::Len(len) = ty.args[axis].kind { len } else { 1 });
        let (variables, pushing_phases) = Default::default();
        self.group =
            Some(Group { size, phase: None, variables, pushing_phases, has_shared_values: false });
        self.code.push(format!(
            "@compute @workgroup_size({}, {}, {}) fn kernel({PARAMETERS}) {{",
            size[0], size[1], size[2]
        ));
        self.code.push(format!("var {STOPPED} = false;"));
    }

    /// Whether this is the code of a workgroup kernel that lies outside its phases.
    pub(super) fn is_uniform(&self) -> bool {
        self.group.as_ref().is_some_and(|it| it.phase.is_none())
    }

    pub(super) fn phase_mut(&mut self) -> Option<&mut Phase> {
        self.group.as_mut()?.phase.as_mut()
    }

    /// An expression for whether a loop that begins here should be left. There is none unless that is uniform.
    pub(super) fn has_stopped(&mut self) -> Option<String> {
        let (group, hazards) = (self.group.as_ref()?, &mut self.facts.hazards);
        match &group.phase {
            Some(phase) => hazards.has_late_loop |= group.has_shared_values || phase.is_in_loop,
            None => hazards.has_uniform_loop = true,
        }
        group.phase.is_none().then(|| STOPPED.to_owned())
    }

    /// Notes a check of the uniform code.
    pub(super) fn stop_unless(&mut self, holds: &str) {
        if self.is_uniform()
            && (self.facts.hazards.has_uniform_loop || self.facts.hazards.shares_faults())
        {
            self.code.push(format!("{STOPPED} |= !({holds});"));
        }
    }

    /// Notes that the uniform code has been given a value that may come from a fault of which it does not know.
    pub(super) fn note_uniform_read(&mut self) {
        self.facts.hazards.has_uniform_read = true;
    }

    /// A barrier, at which the lanes also learn of each other's faults if they must.
    pub(super) fn meet(&mut self) {
        if !self.facts.hazards.shares_faults() {
            return self.code.push("workgroupBarrier();");
        }
        self.code.declarations.insert("var<workgroup> gb_any_failed: bool;".to_owned());
        self.code.push(format!("if {FAILED_FUNCTION}() {{ gb_any_failed = true; }}"));
        self.code.push(format!("{STOPPED} = workgroupUniformLoad(&gb_any_failed);"));
    }

    /// Notes an access to a field, and refuses what would not be the same as on the host.
    pub(super) fn note_use(&mut self, index: usize) -> Result<()> {
        let field = &self.fields[index].field;
        let Some(group) = self.group.as_mut().filter(|_| field.is_writable()) else {
            return Ok(());
        };
        let Some(phase) = &mut group.phase else {
            let help =
                "do that in `group.each`, under `if lane.index() == 0` if one lane is enough";
            return self.refuse(
                format!(
                    "outside a phase, a workgroup cannot use `{}`, which is written",
                    field.name
                ),
                help,
            );
        };
        match field.role {
            Role::Append | Role::List
                if phase.is_in_loop
                    || *group.pushing_phases.entry(index).or_insert(phase.number)
                        != phase.number =>
            {
                let help = "a device keeps each lane's pushes together, so push in one phase, which runs once";
                return self.refuse(
                    format!(
                        "the order of the pushes onto `{}` would differ from the host's",
                        field.name
                    ),
                    help,
                );
            }
            Role::Append | Role::List | Role::Atomic => {}
            Role::Texture(_) => phase.uses_texture = true,
            _ => phase.uses_storage = true,
        }
        Ok(())
    }

    fn run_phase(&mut self, closure: Value) -> Result<Value> {
        let is_guarded = self.facts.hazards.shares_faults();
        self.next_step();
        if is_guarded {
            self.code.push(format!("if !{STOPPED} {{"));
        }
        let phase = Phase {
            start: self.code.len(),
            number: self.frames.len() + self.code.size(),
            is_in_loop: self.loop_depth() > 0,
            ..Phase::default()
        };
        if let Some(group) = &mut self.group {
            group.phase = Some(phase);
        }
        reached(self.call_closure(closure, vec![Value::View(None)]))?;
        let phase = self.group.as_mut().and_then(|it| it.phase.take()).unwrap_or_default();
        if is_guarded {
            self.code.push("}");
        }
        self.next_step();
        for (is_needed, barrier) in
            [(phase.uses_storage, "storageBarrier();"), (phase.uses_texture, "textureBarrier();")]
        {
            if is_needed {
                self.code.push(barrier);
            }
        }
        let shares = phase.uses_workgroup_memory || phase.uses_storage || phase.uses_texture;
        if phase.uses_workgroup_memory || shares && is_guarded {
            self.meet();
        }
        self.group.iter_mut().for_each(|it| it.has_shared_values |= shares);
        Ok(Value::unit())
    }

    /// A method of `Group` or `Lane` that has no body. `ty` is that of its result.
    pub(super) fn group_method(
        &mut self,
        view: View,
        name: &str,
        mut arguments: Vec<Value>,
        ty: &Ty,
    ) -> Result<Value> {
        let Some((size, lanes)) = self.group.as_ref().map(|it| (it.size, it.lanes())) else {
            return self.refuse(
                "only a workgroup kernel has a group",
                "give the kernel a `Group` parameter",
            );
        };
        let mut index = |text: String, len: u64| {
            Atom { is_trusted: true, ..self.pure(text, Prim::Usize) }
                .between(0, i128::from(len) - 1)
        };
        let argument = arguments.pop().unwrap_or_else(Value::unit);
        Ok(match (view, name) {
            (View::Lane, "index") => index(LANE_INDEX.to_owned(), lanes).into(),
            (View::Lane, _) => {
                let axis = ["_x", "_y", "_z"].iter().position(|it| *it == name).unwrap_or(0);
                index(format!("gb_lane_id[{axis}]"), size[axis].into()).into()
            }
            (_, "id" | "count") => Value::Parts(
                ty.clone(),
                Vec::from(
                    [0, 1, 2].map(|axis| index(format!("gb_group_{name}[{axis}]"), 1 << 32).into()),
                ),
            ),
            _ if !self.is_uniform() => {
                return self.refuse(
                    "one lane runs this closure, so it cannot start a phase or use the whole group",
                    "end the phase first",
                );
            }
            (_, "each") => self.run_phase(argument)?,
            (_, "per_lane") => {
                let value = self.atom(argument)?;
                Value::PerLane(self.variable("own", &value.ty, Some(&value)), value.ty)
            }
            _ => self.scan(&name[1..], argument, ty)?,
        })
    }

    /// What the lanes before each have of `values`, and what all have, when combined by `operation`.
    fn scan(&mut self, operation: &str, values: Value, ty: &Ty) -> Result<Value> {
        let prim = ty.args[1].prim().filter(|it| *it != Prim::Usize);
        let (Value::PerLane(values, _), Some(prim)) = (self.force(values)?, prim) else {
            return match ty.args[1].prim() {
                Some(_) => self.refuse(
                    "a device's `usize` has 32 bits, so a workgroup cannot combine those",
                    "use `u32` or `u64`",
                ),
                None => self.refuse(
                    format!("a workgroup combines numbers, and not `{}`", ty.args[1]),
                    "combine each component in turn",
                ),
            };
        };
        let before = self.impure(
            format!("{SCAN_PREFIX}{operation}_{}({values}, {LANE_INDEX})", prim.wgsl()),
            prim,
        );
        let total = self.impure(format!("{SCAN_PREFIX}total_{}()", prim.wgsl()), prim);
        let [before, total] = [before, total].map(|it| self.narrow(it));
        self.note_uniform_read();
        self.group.iter_mut().for_each(|it| it.has_shared_values = true);
        if self.facts.hazards.shares_faults() {
            self.meet();
        }
        let before =
            Value::PerLane(self.variable("before", &before.ty, Some(&before)), prim.into());
        Ok(Value::Parts(ty.clone(), vec![before, total.into()]))
    }
}
