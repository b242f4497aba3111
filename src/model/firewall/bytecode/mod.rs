//! Runs the match part of an nftables rule, as the kernel would, on a packet of which some bytes are unknown.

mod field;
mod value_set;

use std::sync::Arc;

pub use self::field::{Field, Links};
pub use self::value_set::ValueSet;
use super::evaluate_conjunction;
use super::packet::{Packet, TrackingState};

const REGISTER_BYTES: usize = 64;

/// A register is given as its offset in bytes.
#[derive(Clone, Debug)]
pub enum Instruction {
    Load {
        field: Field,
        destination: usize,
    },
    /// `(value & mask) ^ xor`.
    Bitwise {
        source: usize,
        destination: usize,
        mask: Vec<u8>,
        xor: Vec<u8>,
    },
    Test {
        source: usize,
        values: Arc<ValueSet>,
        is_negated: bool,
    },
    Constant(bool),
    /// It may end the rule, and may write any register.
    Opaque,
}

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Known(u8),
    /// The first octet of another node's address, which is never 0 or 127.
    RemoteFirstOctet,
    Unknown,
}

pub fn is_fully_known(instructions: &[Instruction]) -> bool {
    !instructions.iter().any(|instruction| {
        matches!(
            instruction,
            Instruction::Opaque
                | Instruction::Load {
                    field: Field::Unknown,
                    ..
                }
        )
    })
}

/// Whether the rule matches; `None` when that is unknown.
pub(super) fn execute(
    instructions: &[Instruction],
    packet: &Packet,
    state: TrackingState,
) -> Option<bool> {
    let mut registers = [Byte::Unknown; REGISTER_BYTES];
    evaluate_conjunction(
        instructions
            .iter()
            .map(|instruction| instruction.execute(&mut registers, packet, state)),
    )
}

impl Instruction {
    /// Whether the rule continues; `None` when that is unknown.
    fn execute(
        &self,
        registers: &mut [Byte; REGISTER_BYTES],
        packet: &Packet,
        state: TrackingState,
    ) -> Option<bool> {
        match self {
            Self::Load { field, destination } => {
                field.load(packet, state, registers.get_mut(*destination..)?);
                Some(true)
            }
            Self::Bitwise {
                source,
                destination,
                mask,
                xor,
            } => {
                let previous = *registers;
                let operands = previous.get(*source..)?.iter().zip(mask).zip(xor);
                store(
                    registers.get_mut(*destination..)?,
                    operands.map(|((byte, mask), xor)| byte.apply_bitwise(*mask, *xor)),
                );
                Some(true)
            }
            Self::Test {
                source,
                values,
                is_negated,
            } => Some(values.contains(registers.get(*source..)?)? != *is_negated),
            Self::Constant(result) => Some(*result),
            Self::Opaque => {
                registers.fill(Byte::Unknown);
                None
            }
        }
    }
}

/// The kernel pads a value with zeroes to a multiple of four bytes.
fn store(registers: &mut [Byte], value: impl ExactSizeIterator<Item = Byte>) {
    let length = value.len().next_multiple_of(4);
    let padded = value.chain(std::iter::repeat(Byte::Known(0))).take(length);
    for (register, byte) in registers.iter_mut().zip(padded) {
        *register = byte;
    }
}

impl Byte {
    fn apply_bitwise(self, mask: u8, xor: u8) -> Self {
        match (self, mask, xor) {
            (Self::Known(byte), ..) => Self::Known((byte & mask) ^ xor),
            (_, 0, _) => Self::Known(xor),
            (_, 0xff, 0) => self,
            _ => Self::Unknown,
        }
    }

    fn may_equal(self, value: u8) -> bool {
        match self {
            Self::Known(byte) => byte == value,
            Self::RemoteFirstOctet => !matches!(value, 0 | 127),
            Self::Unknown => true,
        }
    }

    fn unwrap_or(self, default: u8) -> u8 {
        if let Self::Known(byte) = self {
            byte
        } else {
            default
        }
    }
}
