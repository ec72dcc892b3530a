use weft_ecs::Plan;
use weft_ecs::prelude::*;
use weft_ecs::serde_json::{self, Value, json};

/// Each name, and its label in Graphviz and in Mermaid.
const AWKWARD: [[&str; 3]; 8] = [
    [
        "</script><b>\"x",
        "&lt;/script&gt;&lt;b&gt;&quot;x",
        "#60;#47;script#62;#60;b#62;#34;x",
    ],
    [r"a\N\", r"a\\N\\", "a#92;N#92;"],
    ["a\nb\0", r"a\\nb\\0", "a#92;nb#92;0"],
    ["`a` _b_", "`a` _b_", "#96;a#96;#32;#95;b_"],
    ["#35;&lt;", "#35;&amp;lt;", "#35;35#59;#38;lt#59;"],
    ["a --> b", "a --&gt; b", "a #45;#45;#62;#32;b"],
    ["direction TB", "direction TB", "direction#32;TB"],
    ["%%{é}$$", "%%{é}$$", "#37;#37;#123;é#125;#36;#36;"],
];

struct Score;

fn plan_of(first: &str) -> Plan {
    let mut sim = Container::builder().build().unwrap();
    let (write, read) = (|_: ResMut<Score>| {}, |_: Res<Score>, _: Commands| {});
    sim.add_systems((write.named(first), read.named("show_all")))
        .unwrap();
    sim.plan().unwrap().clone()
}

#[test]
fn json_has_stages_systems_and_reasons_and_no_markup() {
    for [name, ..] in AWKWARD {
        let text = plan_of(name).to_json();
        assert!(!text.contains(['<', '>', '&']), "{text}");
        let reason = json!({"kind": "resource", "system": name, "item": "Score", "text": format!("conflicts with {name} over resource Score")});
        let expected = json!({"stages": [
            {"systems": [{"handle": name, "is_recorder": false, "reason": null}]},
            {"systems": [{"handle": "show_all", "is_recorder": true, "reason": reason}]},
        ]});
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), expected);
    }
}

#[test]
fn graphviz_keeps_any_name_inside_its_label() {
    for [name, label, _] in AWKWARD {
        let expected = format!(
            r#"digraph plan {{
  rankdir=LR;
  node [shape=box];
  subgraph cluster_0 {{
    label="stage 0";
    s0 [label="{label}"];
  }}
  subgraph cluster_1 {{
    label="stage 1";
    s1 [label="show_all"];
  }}
  s0 -> s1 [label="resource Score"];
}}
"#
        );
        assert_eq!(plan_of(name).to_graphviz(), expected);
    }
}

#[test]
fn mermaid_keeps_any_name_inside_its_label() {
    for [name, _, label] in AWKWARD {
        let expected = format!(
            r#"flowchart LR
  subgraph stage0 ["stage 0"]
    s0["{label}"]
  end
  subgraph stage1 ["stage 1"]
    s1["show_all"]
  end
  s0 -->|"resource Score"| s1
"#
        );
        assert_eq!(plan_of(name).to_mermaid(), expected);
    }
}

#[test]
fn a_components_name_is_escaped_on_its_arrow() {
    #[derive(Component)]
    #[component(name = "\"|<")]
    struct Odd;

    let mut sim = Container::builder().build().unwrap();
    sim.add_systems((|_: Query<&mut Odd>| {}, |_: Query<&Odd>| {}))
        .unwrap();
    let plan = sim.plan().unwrap();
    assert!(
        plan.to_graphviz()
            .contains(r#"s0 -> s1 [label="component &quot;|&lt;"];"#)
    );
    assert!(
        plan.to_mermaid()
            .contains(r#"s0 -->|"component #34;#124;#60;"| s1"#)
    );
}
