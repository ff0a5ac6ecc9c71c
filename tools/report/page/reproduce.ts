// Shows the commands and the scenario that reproduce the results.
import type { Run } from "./data";
import { button, download, html, note, section } from "./elements";

export const commandsSection = (id: string, title: string, commands: string): HTMLElement =>
  section(id, title, html("pre", "commands", commands));

export function reproduceSection(run: Run): HTMLElement {
  const save = button("Save scenario.yaml", () => {
    download("scenario.yaml", "application/yaml", run.scenario);
  });
  const element = commandsSection("reproduce", "Reproduce this run", run.commands);
  element.append(
    note(
      `Model version ${run.model_version} gives the digest ${run.digest} again. `,
      run.scenario_is_cut
        ? "The scenario is too long to be shown whole."
        : "Without the result file, save the scenario from here in place of the first command.",
    ),
    html(
      "details",
      "",
      html("summary", "", "The scenario, with every default filled in"),
      html("pre", "scenario", run.scenario),
    ),
    run.scenario_is_cut ? "" : save,
  );
  return element;
}
