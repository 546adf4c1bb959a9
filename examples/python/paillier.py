"""Paillier's cryptosystem in batches, with the keys of the phe package.

pip install phe && python paillier.py [ROWS [COLUMNS [KEY_BITS]]]

A vector is encrypted, multiplied by a matrix of signed weights, and decrypted. With CuPy and a GPU,
the ciphertexts stay in device memory from start to end.
"""

import importlib.util
import secrets
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from phe import EncryptedNumber, PaillierPrivateKey, PaillierPublicKey, generate_paillier_keypair

import cliffless

Limbs = Any  # an array with a row for each number


def to_device(numbers: Sequence[int]) -> Limbs:
    limbs = cliffless.to_limbs(numbers)
    if cliffless.cuda_device_count() == 0 or importlib.util.find_spec("cupy") is None:
        return limbs
    return importlib.import_module("cupy").asarray(limbs)


def encrypt(key: PaillierPublicKey, amounts: Sequence[int]) -> Limbs:
    """The ciphertext of m is (1 + m·n)·rⁿ mod n², for a random r."""
    n = int(key.n)
    masks = cliffless.powmod(to_device([1 + secrets.randbelow(n - 1) for _ in amounts]), n, n * n)
    return cliffless.mulmod(to_device([1 + m % n * n for m in amounts]), masks, n * n)


def add(key: PaillierPublicKey, a: Limbs, b: Limbs) -> Limbs:
    """The product of two ciphertexts is that of the sum."""
    return cliffless.mulmod(a, b, int(key.nsquare))


def multiply(key: PaillierPublicKey, weights: np.ndarray, vector: Limbs) -> Limbs:
    """A power of a ciphertext is that of a multiple. The rows are segments that share values."""
    offsets = range(0, weights.size + 1, weights.shape[1])
    return cliffless.prodmod(vector, int(key.nsquare), weights.ravel(), offsets)


def decrypt(key: PaillierPrivateKey, ciphertexts: Limbs) -> Limbs:
    """Modulo each prime, at an eighth of the cost, and then by the Chinese remainder theorem."""
    n = int(key.public_key.n)

    def share_of(p: int, factor: int) -> Limbs:
        powers = cliffless.powmod(ciphertexts, p - 1, p * p, secret_exponent=True)
        # (power - 1) / p is a whole number below p, so it can be worked out modulo p + 2.
        quotients = cliffless.mulmod(
            cliffless.addmod(powers, p + 1, p + 2), pow(p, -1, p + 2), p + 2
        )
        return cliffless.mulmod(quotients, factor * (n // p) * pow(n // p, -1, p) % n, n)

    return cliffless.addmod(share_of(int(key.p), int(key.hp)), share_of(int(key.q), int(key.hq)), n)


def main(rows: int = 20, columns: int = 100, key_bits: int = 2048) -> None:
    public, private = generate_paillier_keypair(n_length=key_bits)
    random = np.random.default_rng()
    weights = random.integers(-(2**31), 2**31, (rows, columns))
    a, b = random.integers(-1000, 1000, (2, columns))
    expected = (weights @ (a + b)).tolist()

    vector = add(public, encrypt(public, a.tolist()), encrypt(public, b.tolist()))
    product = multiply(public, weights, vector)
    if cliffless.from_limbs(decrypt(private, product)) != [x % public.n for x in expected]:
        sys.exit("cliffless decrypts another product")
    sample = cliffless.from_limbs(product[:100])
    if [private.decrypt(EncryptedNumber(public, x)) for x in sample] != expected[:100]:
        sys.exit("phe decrypts another product")
    print(f"Multiplied {rows:,} by {columns:,} weights, and phe decrypts the product.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
