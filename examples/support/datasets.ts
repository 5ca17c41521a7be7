/** Public data, read from the files of the vega-datasets package. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { array, type Dim, type NDArray } from "cotangent";

const folder = join(dirname(createRequire(import.meta.url).resolve("vega-datasets")), "../data");
const read = (name: string): string => readFileSync(join(folder, name), "utf8");

type Monthly = NDArray<[Dim<"months">], "float64">;

/** Monthly carbon dioxide at Mauna Loa in parts per million, from the Scripps CO2 Program (CC BY 4.0). */
export function carbonDioxide(): { years: Monthly; ppm: Monthly } {
  const rows = read("co2-concentration.csv")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(","));
  const yearOf = (date: string): number => Number(date.slice(0, 4)) + (Number(date.slice(5, 7)) - 0.5) / 12;
  return {
    years: array(
      rows.map(([date]) => yearOf(date)),
      { dtype: "float64" },
    ),
    ppm: array(
      rows.map(([, ppm]) => Number(ppm)),
      { dtype: "float64" },
    ),
  };
}

export const MEASURES = ["Beak Length (mm)", "Beak Depth (mm)", "Flipper Length (mm)", "Body Mass (g)"] as const;
const SPECIES = ["Adelie", "Chinstrap", "Gentoo"];

type Penguin = Record<(typeof MEASURES)[number], number> & Record<"Species" | "Sex", string>;

interface Penguins {
  readonly measures: NDArray<[number, 4], "float32">;
  readonly species: NDArray<[number], "int32">;
  readonly isMale: NDArray<[number], "bool">;
}

/** The penguins with complete records, measured and labelled by Palmer Station Antarctica LTER (CC0). */
export function penguins(): Penguins {
  const all: Penguin[] = JSON.parse(read("penguins.json"));
  const birds = all.filter(({ Sex }) => Sex === "MALE" || Sex === "FEMALE");
  return {
    measures: array(birds.map((bird) => MEASURES.map((name) => bird[name]))).reshape([birds.length, 4]),
    species: array(
      birds.map(({ Species }) => SPECIES.indexOf(Species)),
      { dtype: "int32" },
    ),
    isMale: array(birds.map(({ Sex }) => Sex === "MALE")),
  };
}
