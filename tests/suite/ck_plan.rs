//! `ck plan`

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::ck::{
    HYDRA, figures, longest, longest_by_hand, plan_command, real_inventory, real_profile,
    write_inventory,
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
        time_and_size_scale_with_the_targets_and_memory_does_not,
        a_cut_short_measurement_is_a_lower_bound,
        an_object_that_cannot_fit_is_named,
        big_parallel_is_asked_for_only_where_needed,
        compile_commands_give_the_same_plan,
        files_are_read_as_people_save_them,
        bad_files_name_the_cause,
        without_an_inventory_it_plans_the_release,
        only_gpus_with_instances_cost_anything,
        options_are_laid_over_the_scopes_settings,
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
        &real_profile(),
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
    Outcome::of(&mut plan_command(&file, &file, arguments))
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

fn time_and_size_scale_with_the_targets_and_memory_does_not() {
    let view = |arguments: &[&str]| {
        let plan = plan_rows("t,a.o,100,1000,4000,2,true", arguments)
            .ok()
            .json();
        ["seconds", "output_bytes", "memory_mib", "measured"].map(|field| figures(&plan, field)[0])
    };
    assert_eq!(view(&[]), [100.0, 4000.0, 1100.0, 1.0]);
    assert_eq!(view(&["--targets", "gfx12"]), view(&[]));
    assert_eq!(view(&["--targets", "gfx11"]), [250.0, 10000.0, 1100.0, 0.0]);
    assert_eq!(
        view(&["--targets", "gfx90a:xnack+ gfx90a:xnack-"]),
        [50.0, 2000.0, 1100.0, 0.0]
    );
}

fn a_cut_short_measurement_is_a_lower_bound() {
    let plan = plan_rows("t,a.o,180,2000,,1,false", &[]).ok().json();
    assert!(longest(&plan) > 180.0 && figures(&plan, "memory_mib")[0] > 2200.0);
    assert_eq!(
        (figures(&plan, "lower_bound"), figures(&plan, "measured")),
        (vec![1.0], vec![0.0])
    );
    // A retry that finished replaces it.
    assert_eq!(
        longest(
            &plan_rows("t,a.o,50,100,1,1,true\nt,a.o,180,2000,,1,false", &[])
                .ok()
                .json()
        ),
        50.0
    );
}

fn an_object_that_cannot_fit_is_named() {
    let rows = "t,small.o,1,100,1,1,true\nt,hungry.o,1,9000,1,1,true\nt,slow.o,4000,100,1,1,true\nt,large.o,1,1,3145728,1,true";
    let outcome = plan_rows(
        rows,
        &["--memory", "8G", "--max-time", "1h", "--max-output", "1M"],
    )
    .fails(&[
        "hungry.o needs 9000 MiB",
        "slow.o needs 1h06m",
        "large.o needs 3 MiB of output",
    ]);
    assert_eq!(objects(&outcome.json()), ["small.o"]);
    assert_eq!(outcome.json()["unfit"][0]["memory_mib"], 9000);
}

fn big_parallel_is_asked_for_only_where_needed() {
    let many: String = (0..20)
        .map(|index| format!("t,{index}.o,600,100,1,1,true\n"))
        .collect();
    for (rows, needed) in [
        ("t,a.o,60,3000,1,1,true", false),
        ("t,a.o,60,6000,1,1,true", true),
        (&many, true),
    ] {
        assert_eq!(
            plan_rows(rows, &["--max-time", "1h"]).ok().json()["parts"][0]["big_parallel"],
            needed
        );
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
        Outcome::of(&mut plan_command(&commands, &real_profile(), &HYDRA))
            .ok()
            .json(),
        plan_real(&rows, &HYDRA)
    );
}

fn files_are_read_as_people_save_them() {
    let plain = read(real_profile());
    let (header, body) = plain.split_once('\n').unwrap();
    let european: String = body
        .lines()
        .map(|line| {
            let mut cells: Vec<String> = line.split(',').map(str::to_owned).collect();
            cells[2] = cells[2].replace('.', ",");
            cells.join(";") + "\n"
        })
        .collect();
    let expected = plan_text(&plain, &[]).ok().json();
    for text in [
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        format!("\n{}\n,,,,,,\n", plain.replace('\n', "\n\n")),
        format!(
            "{}\n{}",
            header.to_uppercase().replace('_', " "),
            body.replace(",true", ", TRUE ")
        ),
        format!("sep=;\n{}\n{european}", header.replace(',', ";")),
        plain.replace(',', "\t"),
        plain.repeat(2),
    ] {
        assert_eq!(plan_text(&text, &[]).ok().json(), expected);
    }
}

fn bad_files_name_the_cause() {
    for (rows, message) in [
        ("t,a.o,soon,1,1,1,true", "`cpu_seconds` is `soon`"),
        ("t,a.o,NaN,1,1,1,true", "`cpu_seconds` is `NaN`"),
        ("t,a.o,1,-5,1,1,true", "`peak_mib` is `-5`"),
        ("t,a.o,1,\"1,233\",1,1,true", "thousands or decimals"),
        ("t,a.o,1,5,1,1,1,true", "8 cells"),
        ("t,a.o,1,1,1,0,true", "`gpu_targets`"),
        ("t,a.o,1,1,1,1,maybe", "neither true nor false"),
        (",a.o,1,1,1,1,true", "`target` is empty"),
    ] {
        plan_rows(rows, &[]).fails(&[message, "costs.csv:2"]);
    }
    plan_rows("", &[]).fails(&["lists no objects"]);
    plan_text("target,object\nt,a.o", &[]).fails(&["no column `cpu_seconds`"]);
    plan_text("[{\"file\": \"a.cpp\"}]", &[]).fails(&["a.cpp names no object"]);
    for option in [["--memory", "64"], ["--max-time", "0s"], ["--cores", "0"]] {
        plan_rows("", &option).exits(2);
    }
}

fn without_an_inventory_it_plans_the_release() {
    let plan = |arguments: &[&str]| {
        Outcome::of(tool().args(["ck", "plan"]).args(arguments).current_dir("/")).ok()
    };
    plan(&["--builder", "hydra-small"]).prints(&[
        "part-01",
        "█",
        "~",
        "0 measured",
        "2 cores, 5.3 GiB",
    ]);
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
    assert_has(
        &plan(&["--max-output", "100M"]).stderr,
        &["merged archives"],
    );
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

fn options_are_laid_over_the_scopes_settings() {
    let scope = Scope::flake();
    let settings = scope.dir.join("scope.toml");
    replace_in(&settings, "[ck]", "[ck]\ncores = 7");
    let limits = |options: &[&str]| {
        let plan = scope
            .run(&[&["ck", "plan", "--json", "--targets", "gfx1151"], options].concat())
            .ok()
            .json();
        ["cores", "max_seconds"].map(|limit| plan["builder"][limit].as_f64().unwrap())
    };
    assert_eq!(limits(&[]), [7.0, 10800.0]);
    assert_eq!(limits(&["--max-time", "1h"]), [7.0, 3600.0]);
    assert_eq!(limits(&["--builder", "hydra-small"]), [2.0, 10800.0]);

    replace_in(&settings, "gfx11-generic", "gfx11-generik");
    for command in [&["ck", "plan"][..], &["generate"]] {
        scope
            .run(command)
            .fails(&["did you mean `gfx11-generic`?", "scope.toml:"]);
    }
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
