export type Side = 'left' | 'right'
export type Sides<Value> = { readonly left: Value; readonly right: Value }

export const SIDES: readonly Side[] = ['left', 'right']

export function getOtherSide(side: Side): Side {
  return side === 'left' ? 'right' : 'left'
}

export function mapSides<Value>(getValue: (side: Side) => Value): Sides<Value> {
  return { left: getValue('left'), right: getValue('right') }
}
