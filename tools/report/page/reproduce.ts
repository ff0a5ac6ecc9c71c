// Shows the commands, the scenario and the input files that reproduce the results.
import type { Report, Run, Scenario, Study } from "./data";
import { type Child, button, download, html, note, section } from "./elements";
import { fitsInTar, tarOf } from "./tar";

type Files = Report["files"];

const bytesOf = (hex: string): Uint8Array =>
  Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** Returns the steps that a reader with only the page takes, which end with `commands`. */
function recipe({ yaml, is_cut, inputs }: Scenario, files: Files, commands: string): Child[] {
  const carried = inputs.flatMap(({ name, key }) => {
    const hex = files[key];
    return hex === undefined || !fitsInTar(name) ? [] : { name, hex };
  });
  const lacking = inputs.filter((input) => !carried.some(({ name }) => name === input.name));
  const saveScenario = button("Save scenario.yaml", () => {
    download("scenario.yaml", "application/yaml", yaml);
  });
  const saveInputs = button("Save inputs.tar", () => {
    download(
      "inputs.tar",
      "application/x-tar",
      tarOf(carried.map(({ name, hex }) => ({ name, content: bytesOf(hex) }))),
    );
  });
  return [
    note(
      is_cut
        ? "The scenario is too long for this page. Take it from the result file, with fabricsim export --format scenario. "
        : "Save these into one folder, and run the commands there. ",
      lacking.length > 0 &&
        `The folder also needs ${lacking
          .slice(0, 8)
          .map(({ description }) => description)
          .join("; ")}`,
      lacking.length > 8
        ? ", and others that the table /inputs of the result file lists."
        : lacking.length > 0 && ".",
    ),
    html("div", "controls", !is_cut && saveScenario, carried.length > 0 && saveInputs),
    html("pre", "commands", (carried.length > 0 ? "tar -xf inputs.tar\n" : "") + commands),
    html(
      "details",
      "",
      html("summary", "", "The scenario, with every default filled in"),
      html("pre", "scenario", yaml),
    ),
  ];
}

export function reproduceSection(run: Run, files: Files): HTMLElement {
  return section(
    "reproduce",
    "Reproduce this run",
    ...recipe(
      run.scenario,
      files,
      "fabricsim run scenario.yaml -o again.h5\nfabricsim report again.h5 -o again.html\n",
    ),
    note(`Model version ${run.model_version} gives the digest ${run.digest} again.`),
  );
}

export function reproduceStudySection(study: Study, files: Files): HTMLElement {
  const steps =
    study.scenario && !study.needs_results
      ? recipe(study.scenario, files, study.commands)
      : [
          note(
            "No one sweep gives these runs, so the commands need their result files. Each run below has its own scenario.",
          ),
          html("pre", "commands", study.commands),
        ];
  return section("reproduce-study", "Reproduce the study", ...steps);
}
