//! CMake code as a flat list of calls, by tree-sitter's grammar.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use tree_sitter::{Node, Parser};

pub struct Call {
    /// In lower case.
    pub name: String,
    pub arguments: Vec<CallArgument>,
    pub line: usize,
}

#[derive(Clone)]
pub struct CallArgument {
    /// Without its quotes.
    pub text: String,
    pub is_quoted: bool,
}

type Calls = Rc<[Call]>;

/// By their bytes, since two releases and many packages share most files.
#[derive(Default)]
pub struct ParsedFiles(RefCell<HashMap<Rc<[u8]>, Calls>>);

impl ParsedFiles {
    pub(super) fn calls(&self, code: Rc<[u8]>) -> Calls {
        self.0
            .borrow_mut()
            .entry(code)
            .or_insert_with_key(|code| parse(code).unwrap_or_default().into())
            .clone()
    }
}

/// What does not parse is left out.
fn parse(code: &[u8]) -> Option<Vec<Call>> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_cmake::LANGUAGE.into())
        .ok()?;
    let tree = parser.parse(code, None)?;
    let (mut calls, mut cursor) = (Vec::new(), tree.walk());
    loop {
        let is_call = cursor.node().kind().ends_with("_command");
        if is_call {
            calls.extend(call(cursor.node(), code));
        }
        if is_call || !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Some(calls);
                }
            }
        }
    }
}

fn call(node: Node<'_>, code: &[u8]) -> Option<Call> {
    let text = |node: Node<'_>| String::from_utf8_lossy(&code[node.byte_range()]).into_owned();
    let mut arguments = Vec::new();
    if let Some(list) = node
        .children(&mut node.walk())
        .find(|child| child.kind() == "argument_list")
    {
        for child in list.children(&mut list.walk()) {
            let (text, is_quoted) = match (child.kind(), child.child(0)) {
                ("(" | ")", _) => (text(child), false),
                ("argument", Some(inner)) if inner.kind() == "unquoted_argument" => {
                    (text(inner), false)
                }
                ("argument", Some(inner)) => (
                    inner
                        .child(1)
                        .filter(Node::is_named)
                        .map(text)
                        .unwrap_or_default(),
                    true,
                ),
                _ => continue,
            };
            arguments.push(CallArgument { text, is_quoted });
        }
    }
    Some(Call {
        name: text(node.child(0)?).to_lowercase(),
        arguments,
        line: node.start_position().row + 1,
    })
}
