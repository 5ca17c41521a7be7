/** The linear model of a least-squares problem at one point. */

export interface Step {
  readonly move: Float64Array;
  /** In scaled units. */
  readonly length: number;
  /** How much the model says that half the sum of squares will fall. */
  readonly predicted: number;
}

export interface Model {
  /** The unit of each parameter: the greatest length that its column of the Jacobian has had (Moré, 1978). */
  readonly scales: Float64Array;
  /** The length of the part of the residuals that a full step would remove. */
  readonly reach: number;
  /** Whether a thorough model, with the scales of this point alone, might reach further. */
  readonly isRough: boolean;
  /** The same model with the directions that rounding may have made up, if it left any out. */
  readonly extended?: Model;
  /** The best step of about `radius` or less. */
  stepWithin(radius: number): Step;
  predict(move: Float64Array): number;
}

export interface ModelOptions {
  /** The scales so far. */
  readonly earlier: Float64Array;
  /** The parameters that may not move. */
  readonly pinned: readonly number[];
  readonly isThorough: boolean;
}

/** The residuals and their Jacobian at one point. */
export interface Linearisation {
  gradient(): Promise<Float64Array>;
  /** It is `undefined` where the Jacobian is not finite. */
  model(options: ModelOptions): Promise<Model | undefined>;
}

/** A scaled move in the parameters' own units. */
export const unscaled = (move: Float64Array, scales: Float64Array): Float64Array =>
  move.map((amount, i) => (scales[i] === 0 ? 0 : amount / scales[i]));
