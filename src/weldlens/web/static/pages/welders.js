// The welders' repair rates.

import { listRepairRates } from "../server/routes.js";
import { element } from "../ui/dom.js";
import { barChart, card } from "../ui/widgets.js";
import { formatPercent } from "../ui/wording.js";

export async function render() {
  const rates = await listRepairRates();
  const bars = rates.map(({ welder, rate, rejected, signed }) => ({
    name: welder || "(not recorded)",
    value: rate,
    text: `${formatPercent(rate)}: ${rejected} of ${signed} welds`,
  }));
  const content =
    bars.length > 0
      ? card("Repair rate: signed first welds that were rejected", barChart(bars, 1))
      : element("div.empty", "Repair rates show here once welds are signed.");
  return element("div.sheet", element("h1", "Welders"), content);
}
