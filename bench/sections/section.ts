import type { Table } from "../report/table.js";
import type { Session } from "../session.js";

/** The work that a section has to do in one run. */
export interface Plan {
  /** How many times it will report progress. */
  readonly steps: number;
  readonly run: () => Promise<Table[]>;
}

/** A group of measurements with tables of its own. */
export interface Section {
  readonly name: string;
  readonly title: string;
  /** The names of the rows that can be asked for alone. */
  readonly rows: readonly string[];
  /** `picked` names the rows to run. Without it the section runs those that suit the device. */
  readonly plan: (session: Session, picked?: readonly string[]) => Plan;
}
