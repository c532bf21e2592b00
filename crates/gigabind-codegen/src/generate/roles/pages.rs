//! Finds an element of a table, which may be spread over several bindings.

use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{FieldWord, Paging, Resource};

const LOCATE: &str = "\
let slot = j % $PAGEu + $SKIP % $PAGEu + $OFFSET;
let page = j / $PAGEu + $SKIP / $PAGEu + slot / $PAGEu;
let at = slot % $PAGEu * $SIZEu;";

const BINDING_ARRAY: &str = "\
struct gb_$X_Page { words: array<$WORD> }
$BINDING gb_$X_pages: binding_array<gb_$X_Page, $PAGES>;
var<private> gb_$X_page: u32;";

/// The bindings of one table.
pub(super) struct Pages {
    /// For each array of words, an expression for it and a tag for its functions.
    pub arrays: Vec<(String, String)>,
    /// Statements that turn the index `j` into the byte offset `at`, and choose the page.
    locate: String,
}

impl Pages {
    /// Declares the table's bindings as arrays of `word`.
    pub(super) fn bind(generator: &mut Generator, subject: Subject, word: &str) -> Self {
        Self::bind_skipping(generator, subject, word, "0u")
    }

    /// The same, with each access `skip` elements further on. The sum need not fit 32 bits.
    pub(super) fn bind_skipping(
        generator: &mut Generator,
        subject: Subject,
        word: &str,
        skip: &str,
    ) -> Self {
        let (field, size) = (subject.index, subject.field.ty.size());
        let offset = generator.fact(subject, FieldWord::Offset);
        let paging = generator.variant.paging.iter().find(|paging| paging.field == field);
        let (pages, mut locate) = match paging {
            Some(&Paging { pages, page_len, .. }) => {
                (pages, wgsl!(LOCATE, PAGE = page_len, OFFSET = offset, SIZE = size, SKIP = skip))
            }
            None => {
                (1, format!("let at = {} + (j + {skip}) * {size}u;", generator.offset(subject)))
            }
        };
        if pages > 1 && generator.variant.binding_arrays {
            let binding = generator.bind(Resource::Pages { field, pages }, subject.kind());
            generator.declare(
                subject,
                &wgsl!(BINDING_ARRAY, WORD = word, BINDING = binding, PAGES = pages),
            );
            locate += "\ngb_$X_page = page;";
            return Self {
                arrays: vec![("gb_$X_pages[gb_$X_page].words".to_owned(), String::new())],
                locate,
            };
        }
        let declare_page = |page| {
            let binding = generator.bind(Resource::Field { field, page }, subject.kind());
            generator.declare(subject, &format!("{binding} gb_$X_words{page}: array<{word}>;"));
            (format!("gb_$X_words{page}"), page.to_string())
        };
        Self { arrays: (0..pages).map(declare_page).collect(), locate }
    }

    /// Statements that run `action` for the element `j`, with `$ARRAY` and `$TAG` as its page's
    /// and `at` as its byte offset there.
    pub(super) fn access(&self, action: &str) -> String {
        const CASE: &str = "$LABEL: {\n    $ACTION\n}";
        const SWITCH: &str = "$LOCATE\nswitch page {\n    $CASES\n}";
        let on = |(array, tag): &(String, String)| wgsl!(action, ARRAY = array, TAG = tag);
        if let [only] = &self.arrays[..] {
            return format!("{}\n{}", self.locate, on(only));
        }
        let cases = self.arrays.iter().enumerate().map(|(page, array)| {
            let label = if page == 0 { "default".to_owned() } else { format!("case {page}u") };
            wgsl!(CASE, LABEL = label, ACTION = on(array))
        });
        wgsl!(SWITCH, LOCATE = self.locate, CASES = cases.collect::<Vec<_>>().join("\n"))
    }
}
