//! The top-level declarations of a shader, and which of them use which.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Source;
use super::lexer::{Token, TokenKind, tokens};
use crate::{Diagnostic, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    /// `enable`, `requires` or `diagnostic`, which must come before all else.
    Directive,
    Function,
    Struct,
    Variable,
    Override,
    Alias,
    Other,
}

/// A name in the user's text.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub name: String,
    pub range: Range<usize>,
    /// Whether a `(` follows.
    pub called: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub source: usize,
    pub range: Range<usize>,
    pub keyword: Keyword,
    /// Empty where it declares nothing.
    pub name: String,
    pub name_range: Range<usize>,
    pub attributes: Vec<String>,
    /// Every word after the keyword but the declared name and members' names.
    pub mentions: Vec<Mention>,
    /// A function with neither parameters nor a result, as an item kernel is.
    pub takes_and_returns_nothing: bool,
}

impl Declaration {
    pub(crate) fn place(&self) -> Place {
        Place::Text(self.source, self.name_range.clone())
    }

    /// Its tokens, with their positions in its source.
    pub(crate) fn tokens<'a>(&self, sources: &'a [Source]) -> Vec<Token<'a>> {
        let own = tokens(&sources[self.source].text[self.range.clone()]);
        own.map(|token| Token { start: token.start + self.range.start, ..token }).collect()
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute == name)
    }

    pub(crate) fn is_binding(&self) -> bool {
        self.keyword == Keyword::Variable && self.has_attribute("binding")
    }

    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.mentions.iter().any(|mention| mention.name == name)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    pub declarations: Vec<Declaration>,
    by_name: HashMap<String, usize>,
    /// Every name that follows a dot.
    pub members_used: HashSet<String>,
}

impl Outline {
    pub(crate) fn new(sources: &[Source]) -> Result<Self, Diagnostic> {
        let mut outline = Self::default();
        for (source, Source { text, .. }) in sources.iter().enumerate() {
            let all: Vec<_> = tokens(text).collect();
            let members = all.windows(2).filter(|pair| pair[0].text == ".");
            outline.members_used.extend(members.map(|pair| pair[1].text.to_owned()));
            let mut rest = &all[..];
            while !rest.is_empty() {
                let (own, tail) = rest.split_at(declaration_len(source, rest)?);
                let declaration = describe(source, own);
                outline
                    .by_name
                    .entry(declaration.name.clone())
                    .or_insert(outline.declarations.len());
                outline.declarations.push(declaration);
                rest = tail;
            }
        }
        Ok(outline)
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The declarations that the one at `index` names. A function that is named and not called is
    /// a local variable of the same name.
    pub(crate) fn used_by(&self, index: usize) -> impl Iterator<Item = usize> {
        self.declarations[index].mentions.iter().filter_map(|mention| {
            let used = self.position(&mention.name)?;
            (mention.called || self.declarations[used].keyword != Keyword::Function).then_some(used)
        })
    }

    /// For each declaration, those that name it, once for each time.
    pub(crate) fn users(&self) -> Vec<Vec<usize>> {
        let mut users = vec![Vec::new(); self.declarations.len()];
        for user in 0..users.len() {
            self.used_by(user).for_each(|used| users[used].push(user));
        }
        users
    }

    /// The declarations, each after those that it uses. Those in a cycle, or behind one, are left out.
    pub(crate) fn in_order_of_use(&self) -> Vec<usize> {
        let (users, indices) = (self.users(), 0..self.declarations.len());
        let mut unresolved: Vec<_> = indices.clone().map(|it| self.used_by(it).count()).collect();
        let mut order: Vec<_> = indices.filter(|index| unresolved[*index] == 0).collect();
        let mut next = 0;
        while let Some(&used) = order.get(next) {
            for &user in &users[used] {
                unresolved[user] -= 1;
                order.extend((unresolved[user] == 0).then_some(user));
            }
            next += 1;
        }
        order
    }

    /// For each declaration, whether it is one of `roots` or used by one, however indirectly.
    pub(crate) fn reach(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        self.spread(roots, |index| self.used_by(index))
    }

    /// For each declaration, whether it is one of `roots` or uses one, however indirectly.
    pub(crate) fn reach_back(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let users = self.users();
        self.spread(roots, |index| users[index].iter().copied())
    }

    fn spread<I: Iterator<Item = usize>>(
        &self,
        roots: impl IntoIterator<Item = usize>,
        next: impl Fn(usize) -> I,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.declarations.len()];
        let mut pending: Vec<_> = roots.into_iter().collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut reached[index], true) {
                pending.extend(next(index));
            }
        }
        reached
    }
}

/// How many of `tokens` make up the first declaration.
///
/// Text that never closes is caught here, as naga would blame the generated code after it.
fn declaration_len(source: usize, tokens: &[Token]) -> Result<usize, Diagnostic> {
    let error = |token: &Token, text| Diagnostic::new(Place::Text(source, token.range()), text);
    let mut open: Vec<&Token> = Vec::new();
    let mut awaits_semicolon = false;
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "@" | "fn" | "struct" | "var" | "const" | "override" | "alias"
                if open.is_empty() && awaits_semicolon =>
            {
                return Err(error(&tokens[index - 1], "expected `;` after this".to_owned()));
            }
            "var" | "const" | "override" | "alias" | "const_assert" | "enable" | "requires"
                if open.is_empty() =>
            {
                awaits_semicolon = true
            }
            "diagnostic" if index == 0 => awaits_semicolon = true,
            _ if token.kind == TokenKind::UnclosedComment => {
                return Err(error(token, "this comment is never closed".to_owned()));
            }
            "(" | "[" | "{" => open.push(token),
            ")" | "]" | "}" => match (open.pop(), token.text) {
                (Some(Token { text: "(", .. }), ")") | (Some(Token { text: "[", .. }), "]") => {}
                (Some(Token { text: "{", .. }), "}") if open.is_empty() => return Ok(index + 1),
                (Some(Token { text: "{", .. }), "}") => {}
                (Some(opener), "}") => {
                    return Err(error(opener, format!("this `{}` is never closed", opener.text)));
                }
                _ => return Err(error(token, format!("this `{}` closes nothing", token.text))),
            },
            ";" if open.is_empty() => return Ok(index + 1),
            _ => {}
        }
    }
    Err(match open.pop() {
        Some(opener) => error(opener, format!("this `{}` is never closed", opener.text)),
        None => error(&tokens[tokens.len() - 1], "expected `;` or `{` after this".to_owned()),
    })
}

fn describe(source: usize, tokens: &[Token]) -> Declaration {
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let mut attributes = Vec::new();
    let mut at = 0;
    while text(at) == "@" {
        attributes.push(text(at + 1).to_owned());
        at += 2;
        if text(at) == "(" {
            at += group_len(&tokens[at..], "(", ")");
        }
    }
    let (keyword, name_at) = match text(at) {
        "enable" | "requires" | "diagnostic" => (Keyword::Directive, None),
        "fn" => (Keyword::Function, Some(at + 1)),
        "struct" => (Keyword::Struct, Some(at + 1)),
        "var" if text(at + 1) == "<" => {
            (Keyword::Variable, Some(at + 1 + group_len(&tokens[at + 1..], "<", ">")))
        }
        "var" => (Keyword::Variable, Some(at + 1)),
        "override" => (Keyword::Override, Some(at + 1)),
        "alias" => (Keyword::Alias, Some(at + 1)),
        "const" => (Keyword::Other, Some(at + 1)),
        _ => (Keyword::Other, None),
    };
    let name = name_at.and_then(|index| tokens.get(index));
    let is_mention = |&(index, token): &(usize, &Token)| {
        let names_a_member = keyword == Keyword::Struct && text(index + 1) == ":";
        token.kind == TokenKind::Word
            && index != at
            && Some(index) != name_at
            && !names_a_member
            && !matches!(text(index.wrapping_sub(1)), "." | "@")
    };
    let mentions = tokens.iter().enumerate().filter(is_mention).map(|(index, token)| Mention {
        name: token.text.to_owned(),
        range: token.range(),
        called: text(index + 1) == "(",
    });
    let range = tokens[0].start..tokens[tokens.len() - 1].range().end;
    Declaration {
        source,
        keyword,
        name: name.map_or("", |token| token.text).to_owned(),
        name_range: name.map_or(range.clone(), Token::range),
        range,
        attributes,
        mentions: mentions.collect(),
        takes_and_returns_nothing: keyword == Keyword::Function
            && [text(at + 2), text(at + 3), text(at + 4)] == ["(", ")", "{"],
    }
}

/// How many of `tokens` it takes to close the bracket that they begin with.
pub(crate) fn group_len(tokens: &[Token], open: &str, close: &str) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(token.text == open) - i32::from(token.text == close);
        depth == 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |index| index + 1)
}
