//! Loads and stores of one element at any byte offset of an array of words.

use super::codec::codec;
use super::template::{repeat, wgsl};
use super::{Generator, Subject};
use crate::Type;

const LOAD: &str = "\
fn gb_$X_load$TAG(at: u32) -> $T {
    var words: array<u32, $WORDS>;
    $BODY
    return gb_decode$N(words);
}";

const STORE: &str = "\
fn gb_$X_store$TAG(at: u32, value: $T) {
    var words = gb_encode$N(value);
    $BODY
}";

/// Reads the bytes `first..=last`, which lie in at most two words. Shifting in two steps gives
/// zero where one step would shift by 32.
const GET: &str = "\
fn gb_$X_get$TAG(first: u32, last: u32) -> u32 {
    let shift = (first & 3u) * 8u;
    return ($LOW >> shift) | (($HIGH << (31u - shift)) << 1u);
}";

const GET_BYTE: &str =
    "fn gb_$X_get$TAG(first: u32, last: u32) -> u32 { return $LOW >> ((first & 3u) * 8u); }";

const PUT: &str = "\
fn gb_$X_put$TAG(first: u32, bits: u32, mask: u32) {
    let shift = (first & 3u) * 8u;
    gb_$X_blend$TAG(first >> 2u, bits << shift, mask << shift);
    let spill = (mask >> (31u - shift)) >> 1u;
    if spill != 0u { gb_$X_blend$TAG((first >> 2u) + 1u, bits >> (32u - shift), spill); }
}";

const BLEND: &str = "\
fn gb_$X_blend$TAG(word: u32, bits: u32, mask: u32) {
    $ARRAY[word] = ($ARRAY[word] & ~mask) | bits;
}";

/// Never clears a bit that it will set, so items that store equal values cannot lose one.
const BLEND_ATOMICALLY: &str = "\
fn gb_$X_blend$TAG(word: u32, bits: u32, mask: u32) {
    atomicAnd(&$ARRAY[word], ~mask | bits);
    atomicOr(&$ARRAY[word], bits);
}";

/// An array of words that holds elements.
pub(super) struct Memory {
    /// A WGSL expression for the array.
    pub array: String,
    /// Tells apart the functions of a field that has several arrays.
    pub tag: String,
    /// Whether the words are `atomic<u32>`.
    pub atomic: bool,
    /// How many words make one of the array's units, if those are vectors. Elements are whole units.
    pub lanes: Option<u64>,
}

impl Memory {
    pub(super) fn plain(array: &str) -> Self {
        Self { array: array.to_owned(), tag: String::new(), atomic: false, lanes: None }
    }

    /// The array that a `rows`, `halo` or `whole` field is bound as.
    pub(super) fn of(generator: &Generator, subject: Subject) -> Self {
        let bytes = generator.program.vector_bytes(subject.index, generator.variant);
        let (atomic, lanes) = (Self::shares_words(subject), bytes.map(|bytes| bytes / 4));
        Self { atomic, lanes, ..Self::plain("gb_$X_words") }
    }

    /// Whether items that store different elements of the field may meet in one word.
    fn shares_words(subject: Subject) -> bool {
        subject.field.is_writable() && !subject.field.ty.size().is_multiple_of(4)
    }

    /// Binds the field as `gb_X_words`, and declares its load and store.
    pub(super) fn bind(generator: &mut Generator, subject: Subject) {
        let memory = Self::of(generator, subject);
        let binding = generator.bind_field(subject);
        generator
            .declare(subject, &format!("{binding} gb_$X_words: array<{}>;", memory.word_type()));
        memory.declare_access(generator, subject, &subject.field.ty);
    }

    pub(super) fn word_type(&self) -> &'static str {
        match self.lanes {
            Some(2) => "vec2<u32>",
            Some(_) => "vec4<u32>",
            None if self.atomic => "atomic<u32>",
            None => "u32",
        }
    }

    /// Declares `gb_X_load(at)`, and `gb_X_store(at, value)` if the field is writable, for values
    /// laid out as `ty`.
    pub(super) fn declare_access(&self, generator: &mut Generator, subject: Subject, ty: &Type) {
        let (full_words, spare_bytes) = (ty.size() / 4, ty.size() % 4);
        let (mut readers, mut writers) = (Vec::new(), Vec::new());
        if let Some(lanes) = self.lanes {
            let words = Vec::from_iter((0..lanes).map(|i| format!("words[$K * {lanes}u + {i}u]")));
            let unit = format!("$ARRAY[at / {}u + $K]", 4 * lanes);
            let spread = (0..).zip(&words).map(|(i, word)| format!(" {word} = unit[{i}];"));
            let load = format!("{{ let unit = {unit};{} }}", spread.collect::<String>());
            let store = format!("{unit} = {}({});", self.word_type(), words.join(", "));
            readers.push(wgsl!(LOAD, BODY = repeat(full_words / lanes, &load)));
            writers.push(wgsl!(STORE, BODY = repeat(full_words / lanes, &store)));
        } else if spare_bytes == 0 {
            readers.push(wgsl!(
                LOAD,
                BODY = repeat(full_words, "words[$K] = $ARRAY[(at >> 2u) + $K];")
            ));
            writers.push(wgsl!(
                STORE,
                BODY = repeat(full_words, "$ARRAY[(at >> 2u) + $K] = words[$K];")
            ));
        } else {
            let each_word = |body: &str| {
                let full = repeat(full_words, &wgsl!(body, LAST = 3, MASK = "0xffffffff"));
                let mask = format!("{:#x}", (1 << (spare_bytes * 8)) - 1);
                let spare =
                    wgsl!(body, K = format!("{full_words}u"), LAST = spare_bytes - 1, MASK = mask);
                format!("{full}\n{spare}").trim_start().to_owned()
            };
            let get = each_word("words[$K] = gb_$X_get$TAG(at + $K * 4u, at + $K * 4u + $LASTu);");
            let put = each_word("gb_$X_put$TAG(at + $K * 4u, words[$K], $MASKu);");
            let blend = if self.atomic { BLEND_ATOMICALLY } else { BLEND };
            readers.push(wgsl!(
                if ty.size() == 1 { GET_BYTE } else { GET },
                LOW = self.read("first >> 2u"),
                HIGH = self.read("last >> 2u")
            ));
            readers.push(wgsl!(LOAD, BODY = get));
            writers.extend([blend.to_owned(), PUT.to_owned(), wgsl!(STORE, BODY = put)]);
        }
        if subject.field.is_writable() {
            readers.append(&mut writers);
        }
        let number = codec(generator, ty);
        let text = readers.join("\n");
        generator.declare(
            subject,
            &wgsl!(&text, ARRAY = self.array, TAG = self.tag, WORDS = ty.words(), N = number),
        );
    }

    fn read(&self, index: &str) -> String {
        let word = format!("{}[{index}]", self.array);
        if self.atomic { format!("atomicLoad(&{word})") } else { word }
    }
}
