//! Random well-typed Nix expressions. They may use the variables `n`, `outside` and `s`.

use proptest::sample::select;
use proptest::strategy::{BoxedStrategy, Strategy, Union};

#[derive(Clone, Copy)]
enum Type {
    Int,
    Bool,
    Str,
    List,
    Set,
}

const TYPES: [Type; 5] = [Type::Int, Type::Bool, Type::Str, Type::List, Type::Set];
/// What stands in a template for a subexpression of each of `TYPES`.
const HOLES: [&str; 5] = ["<I>", "<B>", "<S>", "<L>", "<A>"];

/// `<T>` has the type of the whole.
const OF_ANY_TYPE: [&str; 5] = [
    "if <B> then <T> else <T>",
    "let n = 3; in <T>",
    "with { n = 9; }; <T>",
    "(s: <T>) <S>",
    "({ n ? 2, ... }: <T>) <A>",
];

struct Forms {
    leaves: &'static [&'static str],
    templates: &'static [&'static str],
}

fn forms(kind: Type) -> Forms {
    match kind {
        Type::Int => Forms {
            leaves: &["0", "7", "n", "outside"],
            templates: &[
                "<I> + <I>",
                "<I> - <I>",
                "-<I>",
                "<I> / 3",
                "builtins.length <L>",
                "builtins.stringLength <S>",
                "<A>.a or <I>",
                "builtins.foldl' (n: _: n + 1) <I> <L>",
            ],
        },
        Type::Bool => Forms {
            leaves: &["true", "false"],
            templates: &[
                "<B> && <B>",
                "<B> || <B>",
                "<B> -> <B>",
                "!<B>",
                "<I> < <I>",
                "<S> == <S>",
                "<L> != <L>",
                "<A> ? b",
                "<A> == <A>",
                "builtins.elem <S> <L>",
            ],
        },
        Type::Str => Forms {
            leaves: &[r#""""#, r#""a.1""#, "s", "''\n   x\n  y''"],
            templates: &[
                "<S> + <S>",
                r#""-${<S>}\n""#,
                "''\n  ${<S>}\n   ''$ '''\n ''",
                "toString <I>",
                "toString <L>",
                "builtins.substring 1 3 <S>",
                "builtins.concatStringsSep <S> <L>",
                r#"builtins.replaceStrings [ "a" "" ] [ <S> "_" ] <S>"#,
            ],
        },
        Type::List => Forms {
            leaves: &["[ ]", r#"[ "b" s ]"#],
            templates: &[
                "<L> ++ <L>",
                "[ <S> <S> ]",
                "map (s: <S>) <L>",
                "builtins.filter (s: <B>) <L>",
                "builtins.attrNames <A>",
                "builtins.splitVersion <S>",
                "builtins.sort (a: b: a < b) <L>",
            ],
        },
        Type::Set => Forms {
            leaves: &["{ }", "{ a = 1; }"],
            templates: &[
                "<A> // <A>",
                "{ b = <I>; ${\"k\" + <S>} = <I>; }",
                "rec { a = b; b = <I>; }",
                "{ inherit n; }",
                "removeAttrs <A> <L>",
                "builtins.mapAttrs (s: n: <I>) <A>",
            ],
        },
    }
}

/// Expressions of each of `TYPES`.
type ByType = [BoxedStrategy<String>; 5];

pub fn any_expression(depth: usize) -> impl Strategy<Value = String> {
    let leaves = TYPES.map(|kind| select(forms(kind).leaves).prop_map(String::from).boxed());
    let mut levels: Vec<ByType> = vec![leaves];
    for _ in 0..depth {
        let shallower = TYPES.map(|kind| {
            Union::new(levels.iter().map(|level| level[kind as usize].clone())).boxed()
        });
        levels.push(TYPES.map(|kind| compound(kind, &shallower)));
    }
    Union::new(levels.pop().unwrap())
}

fn compound(kind: Type, inner: &ByType) -> BoxedStrategy<String> {
    let one_of = |templates: &[&str]| {
        let with_type = |template: &&str| template.replace("<T>", HOLES[kind as usize]);
        Union::new(
            templates
                .iter()
                .map(with_type)
                .map(|template| filled(template, inner)),
        )
    };
    Union::new_weighted(vec![
        (3, one_of(forms(kind).templates)),
        (1, one_of(&OF_ANY_TYPE)),
    ])
    .boxed()
}

fn filled(template: String, inner: &ByType) -> BoxedStrategy<String> {
    let (mut holes, mut parts) = (Vec::new(), Vec::new());
    for (hole, expressions) in HOLES.into_iter().zip(inner) {
        for _ in template.matches(hole) {
            holes.push(hole);
            parts.push(expressions.clone());
        }
    }
    parts
        .prop_map(move |parts| fill(&template, &holes, &parts))
        .boxed()
}

fn fill(template: &str, holes: &[&str], parts: &[String]) -> String {
    let mut text = template.to_owned();
    for (hole, part) in holes.iter().zip(parts) {
        text = text.replacen(hole, &format!("({part})"), 1);
    }
    text
}
