//! `ck plan`

use proptest::collection::vec;
use proptest::prop_compose;
use serde_json::{Value, json};

use crate::support::ck::{
    HYDRA, figures, longest, longest_by_hand, plan_command, real_inventory, write_inventory,
};
use crate::support::scopes::Scope;
use crate::support::seeded::for_all;
use crate::support::{Outcome, assert_has, read, replace_in, temp, tool, write};

tests! {
    [] => [
        the_real_objects_are_balanced_and_beat_the_hand_split,
        the_default_build_has_only_what_miopen_links,
        the_host_is_counted_once_and_each_kind_of_gpu_has_its_own_costs,
        objects_held_out_of_the_fit_are_predicted_well,
        an_object_that_is_new_upstream_is_planned_like_its_target,
        light_objects_use_all_cores_of_a_small_machine,
        any_plan_covers_each_object_once_within_the_limits,
        compile_commands_give_the_same_plan,
        without_an_inventory_it_plans_the_release,
        only_gpus_with_instances_cost_anything,
        a_prediction_beyond_a_limit_is_named_and_still_planned,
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

fn bundled_plan(arguments: &[&str]) -> Value {
    Outcome::of(
        tool()
            .args(["ck", "plan", "--json"])
            .args(arguments)
            .current_dir("/"),
    )
    .ok()
    .json()
}

fn plan_real(rows: &[(String, String)], arguments: &[&str]) -> Value {
    Outcome::of(&mut plan_command(
        &write_inventory(temp().path(), rows),
        arguments,
    ))
    .ok()
    .json()
}

/// With the costs that were measured at that commit.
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

fn the_default_build_has_only_what_miopen_links() {
    let plan = bundled_plan(&["--targets", "gfx1151"]);
    let has = |word: &str| objects(&plan).iter().any(|name| name.contains(word));
    assert_eq!(
        [
            "conv2d_fwd_bias_clamp_nhwgc",
            "bnorm",
            "convscale",
            "_ngchw_instance",
            "conv1d_fwd",
            "gemm"
        ]
        .map(has),
        [true, false, false, false, false, false]
    );
    assert_eq!(
        figures(&bundled_plan(&["--targets", "gfx1103"]), "seconds"),
        [0.0]
    );
    assert!(
        objects(&bundled_plan(&["--targets", "gfx1103", "--build", "full"])).len()
            > objects(&plan).len()
    );
}

fn objects_held_out_of_the_fit_are_predicted_well() {
    let plan = bundled_plan(&["--targets", "gfx1151"]);
    let errors = plan["held_out_errors"].as_array().unwrap();
    assert_eq!(errors.len(), 3);
    for error in errors {
        let figure = |name: &str| error[name].as_f64().unwrap();
        assert!(
            figure("objects") >= 20.0
                && figure("median_time") < 0.4
                && figure("median_memory") <= 0.25,
            "{error}"
        );
    }
}

fn an_object_that_is_new_upstream_is_planned_like_its_target() {
    let target = "device_grouped_conv2d_fwd_clamp_nhwgc_instance";
    let plan_of = |rows: &[(String, String)]| {
        let directory = temp();
        let inventory = write_inventory(directory.path(), rows);
        bundled_plan(&[
            "--targets",
            "gfx1151",
            "--inventory",
            inventory.to_str().unwrap(),
        ])
    };
    let release = bundled_plan(&["--targets", "gfx1151"]);
    let known = objects(&release)
        .into_iter()
        .filter(|name| name.starts_with(&format!("{target}/")));
    let known = Vec::from_iter(known.map(|name| (target.to_owned(), name.to_owned())));
    let total = |plan: &Value| figures(plan, "cpu_seconds").iter().sum::<f64>();
    let mean = total(&plan_of(&known)) / known.len() as f64;

    for new_target in [
        target,
        "device_grouped_conv2d_fwd_clamp_nhwgc_tf32_instance",
    ] {
        let plan = plan_of(&[(new_target.to_owned(), "unheard_of.cpp.o".to_owned())]);
        assert_eq!(figures(&plan, "estimated"), [1.0]);
        assert!(
            (0.7..1.3).contains(&(total(&plan) / mean)),
            "{} s, and {mean} s is usual",
            total(&plan)
        );
    }
}

fn the_host_is_counted_once_and_each_kind_of_gpu_has_its_own_costs() {
    let total = |gpus, field| {
        figures(&bundled_plan(&["--targets", gpus]), field)
            .iter()
            .sum::<f64>()
    };
    assert!(total("gfx1100,gfx1151", "output_bytes") < 1.3 * total("gfx1151", "output_bytes"));
    assert!(total("gfx1100,gfx1151", "cpu_seconds") < 1.95 * total("gfx1151", "cpu_seconds"));

    // A real object, of which the host's part is most for RDNA, and next to nothing for CDNA.
    let (directory, object) = (
        temp(),
        "device_grouped_conv2d_fwd_clamp_xdl_nhwgc_gkyxc_nhwgk_fp16_comp_instance.cpp.o",
    );
    let file = directory.path().join("records.csv");
    write(
        &file,
        format!("target,object,cpu_seconds,peak_mib,gpus\nt,{object},100,1000,gfx1151\n"),
    );
    let planned = |gpus: &str| {
        Outcome::of(plan_command(&file, &["--targets", gpus, "--profile"]).arg(&file))
            .ok()
            .json()["parts"][0]
            .take()
    };
    assert_eq!(
        json!([
            planned("gfx1151")["seconds"],
            planned("gfx1151")["measured"]
        ]),
        json!([100.0, 1])
    );
    assert!(planned("gfx1100,gfx1151")["seconds"].as_f64() < Some(160.0));
    let cdna = planned("gfx942");
    assert!(
        cdna["seconds"].as_f64() > Some(400.0)
            && cdna["memory_mib"].as_u64() > Some(2000)
            && cdna["measured"] == 0
    );

    // A command line names its own GPUs.
    let command = |gpu| json!([{ "file": "a.cpp", "command": format!("c++ --offload-arch={gpu} -o CMakeFiles/t.dir/{object}") }]);
    let [rdna, cdna] = ["gfx1151", "gfx942"].map(|gpu| {
        write(&file, command(gpu).to_string());
        longest(&Outcome::of(&mut plan_command(&file, &[])).ok().json())
    });
    assert!(cdna > 4.0 * rdna, "{rdna} {cdna}");
}

fn light_objects_use_all_cores_of_a_small_machine() {
    // The exit code is 1 if the hungriest objects do not fit.
    let arguments = "ck plan --json --targets=gfx1151 --builder=local --cores=8 --memory=16G";
    let plan = Outcome::of(tool().args(arguments.split(' ')).current_dir("/")).json();
    let jobs = figures(&plan, "jobs");
    assert!(
        jobs.is_sorted() && jobs[0] <= 2.0 && jobs.last() == Some(&8.0),
        "{jobs:?}"
    );
    assert!(!plan["parts"].to_string().contains(r#""big_parallel":true"#));
}

#[derive(Debug)]
struct Cost {
    seconds: u32,
    mib: u32,
    bytes: u32,
}

#[derive(Debug)]
struct Limits {
    cores: u32,
    /// The most that a part may take.
    part: Cost,
}

prop_compose! {
    fn any_cost()(seconds in 1..=600u32, mib in 1..=4096u32, bytes in 1..=1u32 << 20) -> Cost {
        Cost { seconds, mib, bytes }
    }
}

prop_compose! {
    /// Each has room for any one object.
    fn any_limits()(
        cores in 1..=32u32,
        seconds in 600..4600u32,
        mib in 4096..64_096u32,
        output_mib in 1..=40u32,
    ) -> Limits {
        Limits { cores, part: Cost { seconds, mib, bytes: output_mib << 20 } }
    }
}

fn any_plan_covers_each_object_once_within_the_limits() {
    let input = (vec(any_cost(), 1..=300), any_limits());
    for_all(25, input, |(costs, limits)| assert_plans(&costs, &limits));
}

/// An object is named by its place in `costs`.
fn assert_plans(costs: &[Cost], Limits { cores, part: most }: &Limits) {
    let rows = Vec::from_iter(
        (0..costs.len()).map(|index| (format!("t{}", index % 7), index.to_string())),
    );
    let mut profile = String::from("target,object,cpu_seconds,peak_mib,object_bytes\n");
    for ((target, name), cost) in rows.iter().zip(costs) {
        profile += &format!(
            "{target},{name},{},{},{}\n",
            cost.seconds, cost.mib, cost.bytes
        );
    }
    let directory = temp();
    let file = directory.path().join("costs.csv");
    write(&file, profile);
    let limits = format!(
        "--cores {cores} --memory {}M --max-time {}s --max-output {}B",
        most.mib, most.seconds, most.bytes
    );
    let mut command = plan_command(&file, &Vec::from_iter(limits.split(' ')));
    let plan = Outcome::of(command.arg("--profile").arg(&file)).ok().json();

    assert_sound(
        &plan,
        &rows,
        f64::from(*cores),
        most.mib.into(),
        most.seconds.into(),
    );
    for part in plan["parts"].as_array().unwrap() {
        assert_part_holds_its_objects(part, costs, most.bytes);
    }
}

fn assert_part_holds_its_objects(part: &Value, costs: &[Cost], most_bytes: u32) {
    let names = part["objects"].as_array().unwrap().iter();
    let own = names.map(|name| &costs[name.as_str().unwrap().parse::<usize>().unwrap()]);
    let peak_mib = own.clone().map(|cost| cost.mib).max().unwrap();
    let seconds: u32 = own.clone().map(|cost| cost.seconds).sum();
    let bytes: u32 = own.map(|cost| cost.bytes).sum();

    let figure = |field: &str| part[field].as_f64().unwrap();
    assert!(
        figure("jobs") * f64::from(peak_mib) <= figure("memory_mib"),
        "{part}"
    );
    assert!(
        f64::from(seconds) <= figure("jobs") * figure("seconds"),
        "{part}"
    );
    assert!(bytes <= most_bytes, "{part}");
}

fn compile_commands_give_the_same_plan() {
    let (directory, rows) = (temp(), real_inventory());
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
    let commands = directory.path().join("compile_commands.json");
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
        plan(&["--builder", "local", "--memory", "32G", "--json"]).json()["builder"]["cores"]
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
    let plan = |list| bundled_plan(&["--targets", list]);
    assert_eq!(plan("gfx906,gfx1151"), plan("gfx1151"));
    assert_eq!(plan("gfx11-generic"), plan("gfx1100"));
    assert!(!objects(&plan("gfx1151")).is_empty());
    assert_eq!(figures(&plan("gfx906"), "seconds"), [0.0]);
}

fn a_prediction_beyond_a_limit_is_named_and_still_planned() {
    let all = bundled_plan(&["--targets=gfx1151"]);
    for limit in ["--memory=8G", "--max-time=15m"] {
        let mut command = tool();
        command.args(["ck", "plan", "--json", "--targets=gfx1151", limit]);
        let outcome = Outcome::of(command.current_dir("/"));
        let plan = outcome.json();
        assert_eq!(outcome.code, Some(1));
        assert!(!plan["unfit"].as_array().unwrap().is_empty());
        assert_eq!(objects(&plan), objects(&all));
    }

    let scope = Scope::of_small_ck();
    let settings = read(scope.dir.join("scope.toml"));
    let (before, _) = settings.split_once("[ck]").unwrap();
    write(
        scope.dir.join("scope.toml"),
        format!("{before}[ck]\nplan = \"plan.json\"\nmemory = \"8G\"\n"),
    );
    for arguments in [&["generate"][..], &["generate", "--check"]] {
        assert_has(
            &scope.run(arguments).ok().stderr,
            &["warning", "by the bundled figures", "8192 MiB"],
        );
    }
    let plans: Value = serde_json::from_str(&read(scope.dir.join("plan.json"))).unwrap();
    for plan in plans["plans"].as_array().unwrap() {
        assert!(figures(plan, "memory_mib").iter().all(|mib| *mib <= 8192.0));
    }
}

fn limits_need_only_suit_the_gpus_that_the_scope_names() {
    let scope = Scope::of_small_ck();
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
