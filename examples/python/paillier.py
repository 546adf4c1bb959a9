"""Paillier's cryptosystem in batches, with the keys and ciphertexts of the phe package.

pip install phe && python paillier.py [COUNT [KEY_BITS]]
"""

import secrets
import sys
from collections.abc import Sequence

from phe import EncryptedNumber, PaillierPrivateKey, PaillierPublicKey, generate_paillier_keypair

import cliffless


def encrypt(key: PaillierPublicKey, amounts: Sequence[int]) -> list[int]:
    """The ciphertext of m is (1 + m·n)·rⁿ mod n², for a random r."""
    n = int(key.n)
    masks = cliffless.powmod([1 + secrets.randbelow(n - 1) for _ in amounts], n, n * n)
    return cliffless.mulmod([1 + m % n * n for m in amounts], masks, n * n)


def add(key: PaillierPublicKey, a: Sequence[int], b: Sequence[int]) -> list[int]:
    """The product of two ciphertexts is that of the sum."""
    return cliffless.mulmod(a, b, int(key.nsquare))


def decrypt(key: PaillierPrivateKey, ciphertexts: Sequence[int]) -> list[int]:
    """Modulo each prime, at an eighth of the cost, and then by the Chinese remainder theorem."""

    def modulo(prime: int, factor: int) -> list[int]:
        powers = cliffless.powmod(ciphertexts, prime - 1, prime * prime, secret_exponent=True)
        return cliffless.mulmod([(power - 1) // prime for power in powers], factor, prime)

    pairs = zip(modulo(key.p, key.hp), modulo(key.q, key.hq), strict=True)
    return [of_p + (of_q - of_p) * key.p_inverse % key.q * key.p for of_p, of_q in pairs]


def main(count: int = 200, key_bits: int = 2048) -> None:
    public, private = generate_paillier_keypair(n_length=key_bits)
    wages, bonuses = ([secrets.randbelow(10**6) for _ in range(count)] for _ in range(2))
    totals = [wage + bonus for wage, bonus in zip(wages, bonuses, strict=True)]

    sums = add(public, encrypt(public, wages), encrypt(public, bonuses))
    if decrypt(private, sums) != totals:
        sys.exit("cliffless decrypts other sums")
    if [private.decrypt(EncryptedNumber(public, x)) for x in sums[:200]] != totals[:200]:
        sys.exit("phe decrypts other sums")
    print(f"Added {count:,} pairs under a key of {key_bits:,} bits, and phe decrypts the sums.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
