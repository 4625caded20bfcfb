//! `ck plan`

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::ck::{
    HYDRA, figures, longest, longest_by_hand, plan_command, real_inventory, write_inventory,
};
use crate::support::scopes::Scope;
use crate::support::{
    Outcome, PROJECT, Random, assert_has, copy, read, replace_in, temp, tool, write,
};

tests! {
    [] => [
        the_real_objects_are_balanced_and_beat_the_hand_split,
        the_convolutions_fit_a_small_builder,
        any_plan_covers_each_object_once_within_the_limits,
        compile_commands_give_the_same_plan,
        without_an_inventory_it_plans_the_release,
        only_gpus_with_instances_cost_anything,
        limits_need_only_suit_the_gpus_that_the_scope_names,
    ],
}

fn objects(plan: &Value) -> Vec<&str> {
    let parts = plan["parts"].as_array().unwrap().iter();
    let mut all: Vec<&str> = parts
        .flat_map(|part| part["objects"].as_array().unwrap())
        .map(|name| name.as_str().unwrap())
        .collect();
    all.sort_unstable();
    all
}

#[track_caller]
fn assert_sound(plan: &Value, rows: &[(String, String)], cores: f64, mib: f64, seconds: f64) {
    let mut expected: Vec<&str> = rows.iter().map(|(_, object)| object.as_str()).collect();
    expected.sort_unstable();
    assert_eq!(objects(plan), expected);
    for (field, limit) in [("jobs", cores), ("memory_mib", mib), ("seconds", seconds)] {
        assert!(
            figures(plan, field)
                .iter()
                .all(|figure| *figure > 0.0 && *figure <= limit),
            "{field}: {:?}",
            figures(plan, field)
        );
    }
}

fn plan_real(rows: &[(String, String)], arguments: &[&str]) -> Value {
    Outcome::of(&mut plan_command(
        &write_inventory(temp().path(), rows),
        arguments,
    ))
    .ok()
    .json()
}

const COLUMNS: &str = "target,object,cpu_seconds,peak_mib,object_bytes,gpu_targets,complete\n";

/// The rows are both the inventory and the profile.
fn plan_rows(rows: &str, arguments: &[&str]) -> Outcome {
    plan_text(&format!("{COLUMNS}{rows}"), arguments)
}

fn plan_text(text: &str, arguments: &[&str]) -> Outcome {
    let folder = temp();
    let file = folder.path().join("costs.csv");
    write(&file, text);
    Outcome::of(plan_command(&file, arguments).arg("--profile").arg(&file))
}

fn the_real_objects_are_balanced_and_beat_the_hand_split() {
    let mut rows = real_inventory();
    let plan = plan_real(&rows, &HYDRA);
    assert_sound(&plan, &rows, 24.0, 65536.0, 1800.0);
    let times = figures(&plan, "seconds");
    assert!(
        times.len() <= 24 && longest(&plan) <= 1.1 * times.iter().sum::<f64>() / times.len() as f64,
        "{times:?}"
    );
    assert!(longest_by_hand(temp().path()) >= 4.0 * longest(&plan));
    rows.reverse();
    assert_eq!(plan_real(&rows, &HYDRA), plan);
}

fn the_convolutions_fit_a_small_builder() {
    let small = ["--cores", "2", "--memory", "8GiB", "--max-time", "2h"];
    let rows: Vec<_> = real_inventory()
        .into_iter()
        .filter(|(target, _)| target.contains("conv"))
        .collect();
    let plan = plan_real(&rows, &small);
    assert_sound(&plan, &rows, 2.0, 8192.0, 7200.0);
    assert_eq!(
        plan_real(
            &real_inventory(),
            &[&small[..], &["--build", "default"]].concat()
        ),
        plan
    );
}

fn any_plan_covers_each_object_once_within_the_limits() {
    for seed in 0..60 {
        let random = &mut Random(seed);
        let costs: Vec<[usize; 3]> = (0..=random.below(300))
            .map(|_| [600, 4096, 1 << 20].map(|most| 1 + random.below(most)))
            .collect();
        let rows: Vec<_> = (0..costs.len())
            .map(|index| (format!("t{}", index % 7), index.to_string()))
            .collect();
        let text: String = rows
            .iter()
            .zip(&costs)
            .map(|((target, name), [s, mib, bytes])| {
                format!("{target},{name},{s},{mib},{bytes},1,true\n")
            })
            .collect();
        let (cores, mib, seconds, output) = (
            1 + random.below(32),
            4096 + random.below(60_000),
            600 + random.below(4000),
            (1 + random.below(40)) << 20,
        );
        let limits =
            format!("--cores {cores} --memory {mib}M --max-time {seconds}s --max-output {output}B");
        let plan = plan_rows(&text, &limits.split(' ').collect::<Vec<_>>())
            .ok()
            .json();
        assert_sound(&plan, &rows, cores as f64, mib as f64, seconds as f64);
        for part in plan["parts"].as_array().unwrap() {
            let of = |kind: usize| {
                part["objects"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|name| costs[name.as_str().unwrap().parse::<usize>().unwrap()][kind])
                    .collect::<Vec<_>>()
            };
            let jobs = part["jobs"].as_u64().unwrap() as usize;
            assert!(
                jobs * of(1).iter().max().unwrap() <= part["memory_mib"].as_u64().unwrap() as usize,
                "seed {seed}"
            );
            assert!(
                of(0).iter().sum::<usize>() as f64
                    <= jobs as f64 * part["seconds"].as_f64().unwrap(),
                "seed {seed}"
            );
            assert!(of(2).iter().sum::<usize>() <= output, "seed {seed}");
        }
    }
}

fn compile_commands_give_the_same_plan() {
    let (folder, rows) = (temp(), real_inventory());
    let entry = |(index, (_, object)): (usize, &(String, String))| {
        let path = format!("library/src/tensor_operation_instance/gpu/{object}");
        match index % 3 {
            0 => json!({ "file": "a.cpp", "output": format!("/build/{path}"), "command": "c++" }),
            1 => {
                json!({ "file": "a.cpp", "command": format!("c++ -DA=\"b -o c\" -o '{path}' -c a.cpp") })
            }
            _ => json!({ "file": "a.cpp", "arguments": ["c++", "-o", path] }),
        }
    };
    let commands = folder.path().join("compile_commands.json");
    write(
        &commands,
        format!(
            "\u{feff}{}",
            Value::from_iter(rows.iter().enumerate().map(entry))
        ),
    );
    assert_eq!(
        Outcome::of(&mut plan_command(&commands, &HYDRA))
            .ok()
            .json(),
        plan_real(&rows, &HYDRA)
    );
}

fn without_an_inventory_it_plans_the_release() {
    let plan = |arguments: &[&str]| {
        Outcome::of(tool().args(["ck", "plan"]).args(arguments).current_dir("/")).ok()
    };
    assert!(
        plan(&["--builder", "local", "--memory", "8G", "--json"]).json()["builder"]["cores"]
            .as_u64()
            >= Some(1)
    );
    let has_mha = |gpu| {
        objects(&plan(&["--json", "--build", "full", "--targets", gpu]).json())
            .iter()
            .any(|name| name.contains("mha"))
    };
    assert_eq!([has_mha("gfx942"), has_mha("gfx1151")], [true, false]);
}

fn only_gpus_with_instances_cost_anything() {
    let plan = |list| {
        Outcome::of(
            tool()
                .args(["ck", "plan", "--json", "--targets", list])
                .current_dir("/"),
        )
        .ok()
        .json()
    };
    assert_eq!(plan("gfx906,gfx1151"), plan("gfx1151"));
    assert_eq!(plan("gfx11-generic"), plan("gfx1151"));
    assert!(!objects(&plan("gfx1151")).is_empty());
    assert_eq!(figures(&plan("gfx906"), "seconds"), [0.0]);
}

fn limits_need_only_suit_the_gpus_that_the_scope_names() {
    let scope = Scope::of_file("{ }");
    fs::remove_file(scope.dir.join("default.nix")).unwrap();
    copy(
        Path::new(PROJECT).join("tests/host/small-ck/plan/."),
        &scope.dir,
    );
    // Three GPUs at once, as the table's gfx9 has them, would take an object over the time limit.
    scope.run(&["generate"]).ok();
    assert_has(&read(scope.dir.join("plan.json")), &["gfx1200 gfx1201"]);
    scope.run(&["ck", "plan", "--targets", "gfx9"]).ok();

    replace_in(
        scope.dir.join("scope.toml"),
        "[ck]",
        "gpus.families.mine = [\"gfx908\", \"gfx90a\", \"gfx942\"]\n[ck]",
    );
    scope
        .run(&["generate"])
        .fails(&["for gfx908 gfx90a gfx942", "change [ck]"]);
}
